package dev.latchkey.internal.stock.reads;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.internal.stock.format.EventCodec;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.StockLevel;
import dev.latchkey.stock.StockLimits;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Puts a page of any size together from short calls, so that no script runs long. A page is not of one moment. */
public record Listings(AtomicReads reads) {
    public Page<StockLevel> levels(String cursor, int limit) {
        checkSkuCursor(cursor);
        Function<Call, Reply> read = reads.calls().pageReader();
        return fill(
                cursor, limit, (from, count) -> reads.levels(read, from, count).page());
    }

    public Page<StockLevel> scanLevels(String cursor) {
        checkSkuCursor(cursor);
        return reads.levels(cursor).page();
    }

    public Page<StockLevel> soldOut(String cursor, int limit) {
        checkSkuCursor(cursor);
        return fill(cursor, limit, (from, count) -> reads.soldOut(from, count).page());
    }

    public Page<OrderRecord> orders(String cursor, int limit) {
        return fill(EventCodec.position(cursor), limit, (from, count) -> reads.orders(from, count, false));
    }

    /** It asks for no more orders than there are. Otherwise it would search on through every event of the load. */
    public List<OrderRecord> recentOrders(int limit) {
        Require.between("A page's limit", limit, 1, StockLimits.PAGE);
        int wanted = (int) Math.min(limit, reads.snapshot().info().orders());
        return wanted == 0
                ? List.of()
                : fill("+", wanted, (from, count) -> reads.orders(from, count, true))
                        .items();
    }

    private static void checkSkuCursor(String cursor) {
        Require.text("A cursor", cursor, 0, StockLimits.ID_LENGTH);
    }

    static <T> Page<T> fill(String cursor, int limit, BiFunction<String, Integer, Page<T>> step) {
        Require.between("A page's limit", limit, 1, StockLimits.PAGE);
        List<T> items = new ArrayList<>();
        Optional<String> next = Optional.of(cursor);
        while (next.isPresent() && items.size() < limit) {
            Page<T> part = step.apply(next.get(), Math.min(SaleScripts.STEP, limit - items.size()));
            items.addAll(part.items());
            next = part.next();
        }
        return new Page<>(List.copyOf(items), next);
    }
}

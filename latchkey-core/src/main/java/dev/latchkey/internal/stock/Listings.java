package dev.latchkey.internal.stock;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.stock.NoSuchSkuException;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleSuspendedException;
import dev.latchkey.stock.StockLevel;
import dev.latchkey.stock.StockLimits;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongSupplier;

/** Reads one sale's levels, orders and events. A page of any size is put together from short calls. */
record Listings(SaleCalls calls) {
    private static final Script LEVELS = SaleCalls.script("list-levels.lua");
    private static final Script ORDER = SaleCalls.script("order.lua");
    private static final Script ORDERS = SaleCalls.script("list-orders.lua");
    private static final Script EVENTS = SaleCalls.script("list-events.lua");

    /** A suspended sale may have lost the SKU, and loading it afresh would sell its units again. */
    StockLevel stock(String sku) {
        Reply reply = calls.read(
                calls.call(LEVELS).arg(StockLimits.checkId("A SKU", sku)).arg(1));
        String suspension = reply.nextText();
        return levels(reply).page().items().stream()
                .filter(level -> level.sku().equals(sku))
                .findAny()
                .orElseThrow(() -> {
                    String start = "Sale '" + calls.name() + "' has no SKU '" + sku + "'. ";
                    return suspension.isEmpty()
                            ? new NoSuchSkuException(start + "Check its spelling, or load it.")
                            : new SaleSuspendedException(
                                    start + "It may be lost. " + SaleCalls.suspension(calls.name(), suspension));
                });
    }

    Page<StockLevel> levels(String cursor, int limit) {
        Require.text("A cursor", cursor, 0, StockLimits.ID_LENGTH);
        Function<Call, Reply> read = calls.pageReader();
        return fill(
                cursor, limit, (from, count) -> levelsStep(read, from, count).page());
    }

    /** For a job of many steps, which waits for any number of expired holds. */
    Moments.Levels levelsStep(String fromSku, int count) {
        return levelsStep(calls::readInSteps, fromSku, count);
    }

    private Moments.Levels levelsStep(Function<Call, Reply> read, String fromSku, int count) {
        Reply reply = read.apply(calls.call(LEVELS).arg(fromSku).arg(count));
        var unused = reply.nextText();
        return levels(reply);
    }

    private static Moments.Levels levels(Reply reply) {
        String lastEventId = reply.nextText();
        Optional<String> next = cursor(reply);
        List<StockLevel> levels = new ArrayList<>();
        while (reply.hasNext()) {
            levels.add(Fields.toLevel(reply.nextText(), reply.nextBytes()));
        }
        return new Moments.Levels(lastEventId, new Page<>(levels, next));
    }

    Optional<OrderRecord> order(String id) {
        return records(calls.read(calls.call(ORDER).arg(StockLimits.checkId("An order's id", id)))).stream()
                .findAny();
    }

    Page<OrderRecord> orders(String cursor, int limit) {
        return fill(Events.position(cursor), limit, (from, count) -> ordersStep(from, count, false));
    }

    /** The count of orders bounds the walk, which would otherwise go on through every event of loading. */
    List<OrderRecord> recentOrders(int limit, LongSupplier orderCount) {
        Require.between("A page's limit", limit, 1, StockLimits.PAGE);
        int wanted = (int) Math.min(limit, orderCount.getAsLong());
        return wanted == 0
                ? List.of()
                : fill("+", wanted, (from, count) -> ordersStep(from, count, true))
                        .items();
    }

    private Page<OrderRecord> ordersStep(String from, int count, boolean backwards) {
        Reply reply = calls.read(
                calls.call(ORDERS).arg(from).arg(count).arg(SaleCalls.STEP).arg(backwards));
        Optional<String> next = cursor(reply);
        return new Page<>(records(reply), next);
    }

    /** The list does not end while holds are due, since their events come next. */
    Page<SaleEvent> events(String cursor, int limit) {
        Function<Call, Reply> read = calls.pageReader();
        return fill(
                Events.position(cursor),
                limit,
                (from, count) ->
                        events(read.apply(onEvents(from, "+", count, true).acknowledged())));
    }

    /**
     * Returns the events that there are, without waiting for expired holds. Both ends are in the syntax of
     * {@code XRANGE}. Events are acted on, so none is shown that the replicas lack.
     */
    Page<SaleEvent> eventsStep(String from, String to, int count) {
        return events(calls.read(onEvents(from, to, count, false).acknowledged()));
    }

    /** Waiting for the replicas takes a write. So this does it only for the client's first point of the sale's history. */
    Page<SaleEvent> peekEvents(String from, int count) {
        Call call = onEvents(from, "+", count, false);
        return events(calls.read(calls.seen().hasPoint(calls.keys()) ? call : call.acknowledged()));
    }

    private Call onEvents(String from, String to, int count, boolean waits) {
        return calls.callInGrace(EVENTS).arg(from).arg(to).arg(count).arg(waits);
    }

    private static Page<SaleEvent> events(Reply reply) {
        Optional<String> next = cursor(reply);
        return new Page<>(Events.readAll(reply), next);
    }

    private static <T> Page<T> fill(String cursor, int limit, BiFunction<String, Integer, Page<T>> step) {
        Require.between("A page's limit", limit, 1, StockLimits.PAGE);
        List<T> items = new ArrayList<>();
        Optional<String> next = Optional.of(cursor);
        while (next.isPresent() && items.size() < limit) {
            Page<T> part = step.apply(next.get(), Math.min(SaleCalls.STEP, limit - items.size()));
            items.addAll(part.items());
            next = part.next();
        }
        return new Page<>(List.copyOf(items), next);
    }

    private static Optional<String> cursor(Reply reply) {
        return Fields.unlessEmpty(reply.nextText());
    }

    private static List<OrderRecord> records(Reply reply) {
        List<OrderRecord> records = new ArrayList<>();
        while (reply.hasNext()) {
            records.add(Fields.toRecord(reply.nextText(), reply.nextBytes(), reply.nextText()));
        }
        return records;
    }
}

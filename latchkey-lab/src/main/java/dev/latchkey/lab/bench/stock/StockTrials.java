package dev.latchkey.lab.bench.stock;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Worker;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/** Buyers who share one client. Orders must be accepted for exactly as long as the stock lasts, at one unit each. */
public final class StockTrials {
    private StockTrials() {}

    public static Trial of(StockWorkload workload, StockClient client) {
        long soldBefore = client.sold().getAsLong();
        LongAdder accepted = new LongAdder();
        Consumer<Boolean> count = wasAccepted -> {
            if (wasAccepted) {
                accepted.increment();
            }
        };
        Runnable buy = () -> count.accept(client.buy().getAsBoolean());
        Supplier<CompletionStage<?>> buyAsync = () -> client.buyAsync().get().thenAccept(count);
        List<Worker> workers = workload.blocks()
                ? Collections.nCopies(workload.inFlight, Worker.repeating(buy))
                : List.of(Worker.overlapping(workload.inFlight, buyAsync));
        LongConsumer check = orders -> {
            BenchmarkFailure.expect("accepted orders", Math.min(orders, workload.units - soldBefore), accepted.sum());
            BenchmarkFailure.expect("units sold", accepted.sum(), client.sold().getAsLong() - soldBefore);
        };
        return new Trial(() -> workers, check, client.shutdown());
    }

    /** Begins every round on a new sale. The old ones stay, since freeing them would take time from the next round. */
    static Trial onEmptySales(StockWorkload workload, Latchkey latchkey) {
        Supplier<Trial> newSale = () -> of(workload, StockClient.latchkey(latchkey, workload.units));
        Deque<Trial> next = new ArrayDeque<>(List.of(newSale.get()));
        AtomicLong earlierOrders = new AtomicLong();
        LongConsumer check = orders -> {
            next.remove().check().accept(orders - earlierOrders.getAndSet(orders));
            next.add(newSale.get());
        };
        return new Trial(() -> next.element().workers().get(), check, latchkey::close);
    }
}

package dev.latchkey.lab.bench.stock;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Worker;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletionStage;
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

    /**
     * Buys from Latchkey. After a round that leaves the sale with at least this many orders, it is purged and a new one
     * takes its place.
     */
    static Trial onChangingSales(StockWorkload workload, Latchkey latchkey, long ordersPerSale) {
        ChangingSales sales = new ChangingSales(workload, latchkey, ordersPerSale);
        return new Trial(() -> sales.trial.workers().get(), sales::check, () -> {
            try (latchkey) {
                sales.stock.purge();
            }
        });
    }

    private static final class ChangingSales {
        private final StockWorkload workload;
        private final Latchkey latchkey;
        private final long ordersPerSale;
        private LatchkeySale stock;
        private Trial trial;
        private long earlierOrders;

        ChangingSales(StockWorkload workload, Latchkey latchkey, long ordersPerSale) {
            this.workload = workload;
            this.latchkey = latchkey;
            this.ordersPerSale = ordersPerSale;
            open();
        }

        private void open() {
            stock = new LatchkeySale(latchkey, workload.units);
            trial = of(workload, StockClient.of(stock, () -> {}));
        }

        void check(long orders) {
            trial.check().accept(orders - earlierOrders);
            if (stock.sale.info().orders() >= ordersPerSale) {
                stock.purge();
                earlierOrders = orders;
                open();
            }
        }
    }
}

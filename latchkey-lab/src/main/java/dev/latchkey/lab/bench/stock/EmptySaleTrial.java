package dev.latchkey.lab.bench.stock;

import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Worker;
import java.util.List;

/** Blocking buyers who begin every round on a sale with no orders. */
final class EmptySaleTrial implements Trial {
    private final LatchkeyTill till;
    private StockTrial round;
    private long earlierOrders;

    EmptySaleTrial(String url) {
        till = new LatchkeyTill(url, Till.PLENTY);
        round = new StockTrial(StockWorkload.BLOCKING, till);
    }

    @Override
    public List<Worker> workers() {
        return round.workers();
    }

    @Override
    public void check(long orders) {
        round.check(orders - earlierOrders);
        earlierOrders = orders;
        till.startAfresh();
        round = new StockTrial(StockWorkload.BLOCKING, till);
    }

    @Override
    public void close() {
        till.close();
    }
}

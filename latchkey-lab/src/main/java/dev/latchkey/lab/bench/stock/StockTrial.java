package dev.latchkey.lab.bench.stock;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Worker;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import org.redisson.api.RedissonClient;

/** Buyers at one till. Orders must be accepted for exactly as long as the stock lasts, and each must cost one unit. */
public final class StockTrial implements Trial {
    private final LongAdder accepted = new LongAdder();
    private final StockWorkload workload;
    private final Till till;
    private final Runnable onClose;
    private final long soldBefore;

    /** Creates a trial that closes its till. */
    StockTrial(StockWorkload workload, Till till) {
        this(workload, till, till::close);
    }

    StockTrial(StockWorkload workload, Till till, Runnable onClose) {
        this.onClose = onClose;
        this.workload = workload;
        this.till = till;
        this.soldBefore = till.sold();
    }

    /** Returns a trial of the stock engine on this client, which it closes. */
    public static Trial of(StockWorkload workload, Latchkey latchkey) {
        return new StockTrial(workload, new LatchkeyTill(latchkey, workload.units));
    }

    /** Returns a trial of Redisson's lock on this client, which it closes, around a stock at the URL. */
    public static Trial of(StockWorkload workload, RedissonClient redisson, String stockUrl) {
        return new StockTrial(workload, new RedissonTill(redisson, stockUrl, workload.units));
    }

    @Override
    public List<Worker> workers() {
        if (workload.blocks()) {
            return Collections.nCopies(workload.inFlight, Worker.repeating(() -> count(till.buy())));
        }
        Till.Async async = (Till.Async) till;
        return List.of(
                Worker.overlapping(workload.inFlight, () -> async.buyAsync().thenAccept(this::count)));
    }

    private void count(boolean wasAccepted) {
        if (wasAccepted) {
            accepted.increment();
        }
    }

    @Override
    public void check(long orders) {
        BenchmarkFailure.expect("accepted orders", Math.min(orders, workload.units - soldBefore), accepted.sum());
        BenchmarkFailure.expect("units sold", accepted.sum(), till.sold() - soldBefore);
    }

    @Override
    public void close() {
        onClose.run();
    }
}

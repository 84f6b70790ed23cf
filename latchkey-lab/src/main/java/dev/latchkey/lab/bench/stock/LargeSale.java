package dev.latchkey.lab.bench.stock;

import static dev.latchkey.lab.bench.stock.StockWorkload.BLOCKING;
import static java.util.Objects.requireNonNull;

import dev.latchkey.RedisUnavailableException;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.Report.Limit;
import dev.latchkey.lab.bench.Target;
import dev.latchkey.lab.bench.Workload;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Reconciliation;
import dev.latchkey.stock.Sale;
import java.time.Duration;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.Consumer;

/** Takes one sale through filling, reconciling, more orders and purging, and another through a mass expiry. */
final class LargeSale {
    private static final double MAX_BYTES_PER_ORDER = 300;
    private static final double MAX_SCRIPT_MILLIS = 10;
    private static final Target KEEPS_ITS_RATE =
            new Target(Target.Stage.NOW, "stored", "full", Target.Measure.RATE, List.of("empty"), 0.9);

    /** A first guess at how long placing the holds takes. */
    private static final Duration LEAD_PER_HOLD = Duration.ofNanos(50_000);

    private final LocalRedis redis;
    private final Consumer<String> progress;

    LargeSale(LocalRedis redis, Consumer<String> progress) {
        this.redis = redis;
        this.progress = progress;
    }

    Report measure(Harness harness, int orders, int holds) throws InterruptedException {
        try (LatchkeyTill till = new LatchkeyTill(redis.url(), Till.PLENTY)) {
            List<Limit> limits = new ArrayList<>();
            limits.add(fill(till, orders));
            limits.add(reconcile(till.sale(), orders));
            limits.add(expire(holds));
            Report report = harness.run(List.of(fullBesideEmpty(till, orders)), List.of(KEEPS_ITS_RATE));
            limits.add(purge(till));
            return report.with(limits);
        }
    }

    private Limit fill(LatchkeyTill till, int orders) throws InterruptedException {
        progress.accept("storing " + count(orders, "orders"));
        long bytesBefore = usedBytes();
        Load.repeat(orders, unused -> till.buyAsync());
        BenchmarkFailure.expect("units sold", orders, till.sold());
        return Limit.of(
                "bytes per order, with " + count(orders, "stored"),
                MAX_BYTES_PER_ORDER,
                (double) (usedBytes() - bytesBefore) / orders);
    }

    private long usedBytes() {
        return Long.parseLong(requireNonNull(redis.info("memory").get("used_memory")));
    }

    private Limit reconcile(Sale sale, int orders) {
        return slowestScript("reconciling " + count(orders, "orders"), () -> {
            Reconciliation result = sale.reconcile();
            if (!result.consistent()) {
                throw new BenchmarkFailure("reconciling gave " + result);
            }
            BenchmarkFailure.expect("reconciled orders", orders, result.orders());
        });
    }

    private Limit expire(int holds) throws InterruptedException {
        try (LatchkeyTill till = new LatchkeyTill(redis.url(), holds)) {
            Duration lead = LEAD_PER_HOLD.multipliedBy(holds).plusMillis(100);
            while (!holdUntilAllAreDue(till, holds, lead)) {
                till.startAfresh();
                lead = lead.multipliedBy(2);
            }
            return slowestScript("expiring " + count(holds, "holds"), () -> {
                BenchmarkFailure.expect("units back in stock", holds, availableOnceSwept(till.sale()));
                till.expectRecords(holds, 2L * holds);
            });
        }
    }

    /** One call gives up after its timeout, and the next goes on from there. */
    private static long availableOnceSwept(Sale sale) {
        for (int tries = 1; ; tries++) {
            try {
                return sale.info().available();
            } catch (RedisUnavailableException e) {
                if (tries == 100) {
                    throw e;
                }
            }
        }
    }

    /**
     * Places holds that all end after the lead, and leaves the sale alone until the last is due. Returns false if the
     * lead was too short, since placing a hold also expires those that are due.
     */
    private boolean holdUntilAllAreDue(LatchkeyTill till, int holds, Duration lead) throws InterruptedException {
        progress.accept("placing " + count(holds, "holds") + " that end in " + count(lead.toMillis(), "ms"));
        long endMillis = System.currentTimeMillis() + lead.toMillis();
        LongAccumulator lastDueMillis = new LongAccumulator(Math::max, endMillis);
        Load.repeat(holds, unused -> {
            long holdMillis = Math.max(1, endMillis - System.currentTimeMillis());
            return till.reserveAsync(Duration.ofMillis(holdMillis))
                    .thenRun(() -> lastDueMillis.accumulate(System.currentTimeMillis() + holdMillis));
        });
        if (System.currentTimeMillis() >= endMillis) {
            return false;
        }
        Thread.sleep(Math.max(0, lastDueMillis.get() + 1 - System.currentTimeMillis()));
        return true;
    }

    private Workload fullBesideEmpty(LatchkeyTill till, int orders) {
        return new Workload(
                "stored",
                BLOCKING.description + ", on a sale with at least " + count(orders, "orders") + " and on one with none",
                List.of(
                        new Workload.Entry("full", () -> new StockTrial(BLOCKING, till, () -> {})),
                        new Workload.Entry("empty", () -> new EmptySaleTrial(redis.url()))));
    }

    private Limit purge(LatchkeyTill till) {
        Sale sale = till.sale();
        sale.end();
        Limit limit = slowestScript("purging " + count(sale.info().orders(), "orders"), sale::purge);
        BenchmarkFailure.expect(
                "keys of the purged sale, besides the note that it is gone",
                0,
                redis.call("KEYS", "*" + sale.name() + "*")
                        .lines()
                        .filter(key -> !key.contains(":gone:"))
                        .count());
        return limit;
    }

    private Limit slowestScript(String job, Runnable work) {
        DoubleSummaryStatistics millis = SlowLog.scriptMillis(redis.url(), work);
        if (millis.getCount() == 0) {
            throw new BenchmarkFailure("the slow log shows no script for " + job);
        }
        progress.accept(String.format(
                Locale.ROOT, "%s: %,d scripts, mean %.2f ms", job, millis.getCount(), millis.getAverage()));
        return Limit.of("ms of the slowest script, " + job, MAX_SCRIPT_MILLIS, millis.getMax());
    }

    private static String count(long number, String things) {
        return String.format(Locale.ROOT, "%,d %s", number, things);
    }
}

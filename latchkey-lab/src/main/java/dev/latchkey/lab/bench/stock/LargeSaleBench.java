package dev.latchkey.lab.bench.stock;

import dev.latchkey.Latchkey;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.TimedBenchmark;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Workload;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Reconciliation;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.StockLimits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Takes one sale through filling, reconciling, more orders and purging, another through a mass expiry, and a third
 * through the jobs of a {@link LargeCatalogue}.
 */
@Command(
        name = "stock-scale",
        description = "Measures a large sale: memory per order, throughput and the slowest script.")
public final class LargeSaleBench extends TimedBenchmark {
    private static final int MAX_ORDERS = 10_000_000;
    private static final int MAX_HOLDS = 1_000_000;
    private static final int MAX_SKUS = 1_000_000;

    /** A first guess at how long placing the holds takes. */
    private static final Duration LEAD_PER_HOLD = Duration.ofNanos(50_000);

    @Option(names = "--orders", paramLabel = "N", description = "Orders to store (default: ${DEFAULT-VALUE}).")
    private int orders = 1_000_000;

    @Option(names = "--holds", paramLabel = "N", description = "Holds that expire at once (default: ${DEFAULT-VALUE}).")
    private int holds = 100_000;

    @Option(names = "--skus", paramLabel = "N", description = "SKUs in the catalogue (default: ${DEFAULT-VALUE}).")
    private int skus = 100_000;

    LargeSaleBench() {
        super(/* rounds= */ 20, /* seconds= */ 0.2, /* warmUpSeconds= */ 2);
    }

    @Override
    protected Report measure(LocalRedis redis, Harness harness) throws InterruptedException {
        requireCount("--orders", orders, MAX_ORDERS);
        requireCount("--holds", holds, MAX_HOLDS);
        require(
                skus >= StockLimits.SKUS_AT_ONCE && skus <= MAX_SKUS,
                "--skus must be from " + StockLimits.SKUS_AT_ONCE + " to " + MAX_SKUS + ", not " + skus);
        Load.boundMemory(redis);
        try (Latchkey latchkey = Latchkey.connect(redis.url())) {
            LatchkeySale full = new LatchkeySale(latchkey, Load.PLENTY);
            List<Report.Row> rows = new ArrayList<>();
            rows.add(fill(redis, full));
            rows.add(reconcile(redis, full.sale));
            rows.add(expire(redis));
            Report report = harness.run(List.of(redis), List.of(fullBesideEmpty(redis, full)));
            rows.add(purge(redis, full.sale));
            rows.addAll(new LargeCatalogue(latchkey, skus, slowLog(redis)).measure(redis));
            return report.with(List.of(new Report.Series("A large sale.", List.of("figure", "measured"), rows)));
        }
    }

    private Report.Row fill(LocalRedis redis, LatchkeySale stock) throws InterruptedException {
        progress("storing " + count(orders, "orders"));
        long bytesBefore = usedBytes(redis);
        Load.repeat(orders, unused -> stock.buyAsync());
        BenchmarkFailure.expect("units sold", orders, stock.sold());
        return Report.Row.of(
                "bytes per order, with " + count(orders, "stored"), (double) (usedBytes(redis) - bytesBefore) / orders);
    }

    private static long usedBytes(LocalRedis redis) {
        return Long.parseLong(redis.info("memory").get("used_memory"));
    }

    private Report.Row reconcile(LocalRedis redis, Sale sale) throws InterruptedException {
        return slowLog(redis).slowestScript("reconciling " + count(orders, "orders"), () -> {
            Reconciliation result = sale.reconcile();
            if (!result.consistent()) {
                throw new BenchmarkFailure("reconciling gave " + result);
            }
            BenchmarkFailure.expect("reconciled orders", orders, result.orders());
        });
    }

    private Report.Row expire(LocalRedis redis) throws InterruptedException {
        try (Latchkey latchkey = Latchkey.connect(redis.url())) {
            for (Duration lead = LEAD_PER_HOLD.multipliedBy(holds).plusMillis(100); ; lead = lead.multipliedBy(2)) {
                LatchkeySale stock = new LatchkeySale(latchkey, holds);
                if (holdUntilAllAreDue(stock, lead)) {
                    return slowLog(redis).slowestScript("expiring " + count(holds, "holds"), () -> {
                        BenchmarkFailure.expect("units back in stock", holds, availableOnceSwept(stock.sale));
                        stock.expectRecords(holds, 2L * holds);
                    });
                }
            }
        }
    }

    /** Reading a sale expires its due holds first. If that outlasts the call's timeout, the next call continues. */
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
    private boolean holdUntilAllAreDue(LatchkeySale stock, Duration lead) throws InterruptedException {
        progress("placing " + count(holds, "holds") + " that end in " + count(lead.toMillis(), "ms"));
        long endMillis = System.currentTimeMillis() + lead.toMillis();
        LongAccumulator lastDueMillis = new LongAccumulator(Math::max, endMillis);
        Load.repeat(holds, unused -> {
            long holdMillis = Math.max(1, endMillis - System.currentTimeMillis());
            return stock.reserveAsync(Duration.ofMillis(holdMillis))
                    .thenRun(() -> lastDueMillis.accumulate(System.currentTimeMillis() + holdMillis));
        });
        if (System.currentTimeMillis() >= endMillis) {
            return false;
        }
        Thread.sleep(Math.max(0, lastDueMillis.get() + 1 - System.currentTimeMillis()));
        return true;
    }

    private Workload fullBesideEmpty(LocalRedis redis, LatchkeySale full) {
        StockWorkload buyers = StockWorkload.BLOCKING;
        Map<String, Supplier<Trial>> sales = new LinkedHashMap<>();
        sales.put("full", () -> StockTrials.of(buyers, StockClient.of(full, () -> {})));
        sales.put("empty", () -> StockTrials.onChangingSales(buyers, Latchkey.connect(redis.url()), 0));
        String where = ", on a sale with at least " + count(orders, "orders") + " and on one with none";
        return new Workload("stored", buyers.description + where, sales);
    }

    private Report.Row purge(LocalRedis redis, Sale sale) throws InterruptedException {
        sale.end();
        Report.Row row =
                slowLog(redis).slowestScript("purging " + count(sale.info().orders(), "orders"), sale::purge);
        BenchmarkFailure.expect(
                "keys of the purged sale, besides the note that it is gone",
                0,
                redis.call("KEYS", "*" + sale.name() + "*")
                        .lines()
                        .filter(key -> !key.contains(":gone:"))
                        .count());
        return row;
    }

    private SlowLog slowLog(LocalRedis redis) {
        return new SlowLog(redis.url(), this::progress);
    }

    static String count(long number, String things) {
        return String.format(Locale.ROOT, "%,d %s", number, things);
    }
}

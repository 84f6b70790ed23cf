package dev.latchkey.lab.bench.growth;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.SaleInfo;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Shows how sales and locks spread over a cluster. */
final class Shards {
    private static final int SHARDS = 3;
    private static final Pattern MICROS = Pattern.compile(",usec=(\\d+),");

    private Shards() {}

    static Report.Series measure(int sales, int ordersEach, int locks) throws InterruptedException {
        try (LocalCluster cluster = LocalCluster.builder(SHARDS)
                        .replicas(0)
                        .failureTimeout(Duration.ofMinutes(1))
                        .config("appendonly", "no")
                        .start();
                // The leases below stay open, to be counted.
                Latchkey latchkey = Latchkey.builder(cluster.url())
                        .shutdownWait(Duration.ZERO)
                        .connect()) {
            List<LocalRedis> primaries = cluster.primaries();
            for (int i = 0; i < sales; i++) {
                Load.newSale(latchkey, "sale-" + i, ordersEach);
            }
            long eventsBeforeOrders = latchkey.sale("sale-0").info().events();
            primaries.forEach(primary -> primary.call("CONFIG", "RESETSTAT"));
            for (int i = 0; i < sales; i++) {
                Load.sell(latchkey.sale("sale-" + i), ordersEach);
            }
            List<Long> scriptMicros =
                    primaries.stream().map(Shards::scriptMicros).toList();
            long[] orders = new long[SHARDS];
            for (int i = 0; i < sales; i++) {
                SaleInfo sale = latchkey.sale("sale-" + i).info();
                BenchmarkFailure.expect("order events", ordersEach, sale.events() - eventsBeforeOrders);
                orders[primaries.indexOf(cluster.primaryOf("sale-" + i))] += sale.orders();
            }

            Load.repeat(locks, number -> latchkey.lock("product:" + number).acquireAsync(Duration.ZERO));
            List<Report.Row> rows = new ArrayList<>();
            for (int i = 0; i < SHARDS; i++) {
                rows.add(Report.Row.of(
                        Integer.toString(i + 1),
                        100.0 * primaries.get(i).call("KEYS", "lock:*").lines().count() / locks,
                        100.0 * orders[i] / ((long) sales * ordersEach),
                        (double) scriptMicros.get(i) / orders[i]));
            }
            return new Report.Series(
                    "%d lock names, and %d sales of %d orders, on a cluster.".formatted(locks, sales, ordersEach),
                    List.of("shard", "% of locks", "% of orders", "µs of scripts per order"),
                    rows);
        }
    }

    private static long scriptMicros(LocalRedis primary) {
        Matcher stats = MICROS.matcher(primary.info("commandstats").getOrDefault("cmdstat_evalsha", ""));
        return stats.find() ? Long.parseLong(stats.group(1)) : 0;
    }
}

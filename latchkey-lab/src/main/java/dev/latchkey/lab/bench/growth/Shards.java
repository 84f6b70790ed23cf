package dev.latchkey.lab.bench.growth;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Shows how sales and locks spread over a cluster, from each primary's own counts. */
final class Shards {
    private static final int SHARDS = 3;
    private static final Pattern CALLS_AND_MICROS = Pattern.compile("^calls=(\\d+),usec=(\\d+),");

    private record Usage(long calls, long micros) {}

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
            primaries.forEach(primary -> primary.call("CONFIG", "RESETSTAT"));
            for (int i = 0; i < sales; i++) {
                Load.sell(latchkey.sale("sale-" + i), ordersEach);
            }
            List<Usage> events =
                    primaries.stream().map(each -> usage(each, "xadd")).toList();
            List<Usage> scripts =
                    primaries.stream().map(each -> usage(each, "evalsha")).toList();
            long orders = (long) sales * ordersEach;
            BenchmarkFailure.expect(
                    "order events",
                    orders,
                    events.stream().mapToLong(Usage::calls).sum());

            Load.repeat(locks, number -> latchkey.lock("product:" + number).acquireAsync(Duration.ZERO));
            List<Report.Row> rows = new ArrayList<>();
            for (int i = 0; i < SHARDS; i++) {
                rows.add(Report.Row.of(
                        Integer.toString(i + 1),
                        100.0 * primaries.get(i).call("KEYS", "lock:*").lines().count() / locks,
                        100.0 * events.get(i).calls() / orders,
                        (double) scripts.get(i).micros() / events.get(i).calls()));
            }
            return new Report.Series(
                    "%d lock names, and %d sales of %d orders, on a cluster.".formatted(locks, sales, ordersEach),
                    List.of("shard", "% of locks", "% of orders", "µs of scripts per order"),
                    rows);
        }
    }

    private static Usage usage(LocalRedis primary, String command) {
        Matcher stats = CALLS_AND_MICROS.matcher(primary.info("commandstats").getOrDefault("cmdstat_" + command, ""));
        return stats.find()
                ? new Usage(Long.parseLong(stats.group(1)), Long.parseLong(stats.group(2)))
                : new Usage(0, 0);
    }
}

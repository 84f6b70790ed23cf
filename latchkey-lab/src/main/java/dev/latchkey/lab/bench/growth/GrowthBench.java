package dev.latchkey.lab.bench.growth;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.Benchmark;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.localredis.LocalRedis;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command {@code latchkey bench growth}. */
@Command(
        name = "growth",
        description = "Measures leases, waiters, orders and SKUs at a usual size and ten times it, and a cluster.")
public final class GrowthBench extends Benchmark {
    private static final int FULL_SIZE = 100;
    private static final int LARGER = 10;
    private static final int SALES = 300;

    @Option(
            names = "--percent",
            paramLabel = "N",
            description = "Scale every size to this share (default: ${DEFAULT-VALUE}).")
    private int percent = FULL_SIZE;

    @Override
    protected Report measure(LocalRedis redis) throws InterruptedException {
        requireCount("--percent", percent, FULL_SIZE);
        List<Report.Row> rows = new ArrayList<>();
        rows.addAll(atBothSizes(redis, Sizes::leases, 10_000));
        rows.addAll(atBothSizes(redis, Sizes::waiters, 1_000));
        rows.addAll(atBothSizes(redis, Sizes::orders, 100_000));
        rows.addAll(atBothSizes(redis, Sizes::skus, 100_000));
        Report.Series sizes = new Report.Series("One client on one server.", Sizes.HEADINGS, rows);
        return Report.of(redis, List.of(sizes, Shards.measure(SALES, scaled(2_000), scaled(30_000))));
    }

    private List<Report.Row> atBothSizes(LocalRedis redis, Sizes.Kind kind, int usualCount)
            throws InterruptedException {
        int usual = scaled(usualCount);
        var unused = row(redis, kind, LARGER * usual); // The warm-up.
        return List.of(row(redis, kind, usual), row(redis, kind, LARGER * usual));
    }

    private Report.Row row(LocalRedis redis, Sizes.Kind kind, int count) throws InterruptedException {
        redis.call("FLUSHALL");
        try (Latchkey latchkey =
                Latchkey.builder(redis.url()).lease(Sizes.LEASE).connect()) {
            Report.Row row = kind.measure(new Sizes(redis, latchkey, count, Footprint.of(redis)));
            progress("measured " + row.label());
            return row;
        }
    }

    private int scaled(int count) {
        return count * percent / FULL_SIZE;
    }
}

package dev.latchkey.lab.bench.growth;

import dev.latchkey.lab.bench.BenchOptions;
import dev.latchkey.lab.bench.Output;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.localredis.LocalRedis;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The command {@code latchkey bench growth}. */
@Command(
        name = "growth",
        description = "Measures leases, waiters, orders and SKUs at a usual size and ten times it, and a cluster.",
        sortOptions = false)
public final class GrowthBench implements Callable<Integer> {
    private static final int FULL_SIZE = 100;
    private static final int LARGER = 10;
    private static final Duration LEASE = Duration.ofSeconds(6);

    private record Item(Sizes.Kind kind, int usualCount) {}

    private static final List<Item> ITEMS = List.of(
            new Item(Sizes::leases, 10_000),
            new Item(Sizes::waiters, 1_000),
            new Item(Sizes::orders, 100_000),
            new Item(Sizes::skus, 100_000));

    @Option(
            names = "--percent",
            paramLabel = "N",
            description = "Scale every size to this share (default: ${DEFAULT-VALUE}).")
    private int percent = FULL_SIZE;

    @Mixin
    private Output output = new Output();

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Override
    public Integer call() throws IOException, InterruptedException {
        BenchOptions.requireCount(spec.commandLine(), "--percent", percent, FULL_SIZE);
        return output.run(spec.commandLine(), this::measure);
    }

    private Report measure(LocalRedis redis) throws InterruptedException {
        List<Report.Row> rows = new ArrayList<>();
        for (Item item : ITEMS) {
            int usual = scaled(item.usualCount());
            var unused = row(redis, item.kind(), LARGER * usual); // The warm-up.
            rows.add(row(redis, item.kind(), usual));
            rows.add(row(redis, item.kind(), LARGER * usual));
        }
        return Report.of(
                redis,
                List.of(
                        new Report.Series("One client on one server.", Sizes.HEADINGS, rows),
                        Shards.measure(3 * FULL_SIZE, scaled(2_000), scaled(30_000))));
    }

    private Report.Row row(LocalRedis redis, Sizes.Kind kind, int count) throws InterruptedException {
        try (Sizes sizes = new Sizes(redis, LEASE, count)) {
            Report.Row row = kind.measure(sizes);
            spec.commandLine().getErr().println("measured " + row.label());
            return row;
        }
    }

    private int scaled(int count) {
        return count * percent / FULL_SIZE;
    }
}

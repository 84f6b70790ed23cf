package dev.latchkey.lab.bench.failover;

import dev.latchkey.lab.bench.BenchOptions;
import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.Workload;
import dev.latchkey.lab.bench.lock.LockWorkload;
import dev.latchkey.lab.bench.stock.StockWorkload;
import dev.latchkey.lab.cli.Labels;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalSentinels;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The command {@code latchkey bench failover}. */
@Command(
        name = "failover",
        description = "Measures each level of safety, and the recovery from a failover, beside Redisson.",
        sortOptions = false)
public final class FailoverBench implements Callable<Integer> {
    private static final int MAX_PROMOTIONS = 100;

    /** Two workloads of the lock benchmark, two of the stock benchmark, and the promotions on two topologies. */
    enum Part {
        ALONE,
        HOT,
        ORDER,
        ORDERS,
        SENTINEL,
        CLUSTER;

        @Override
        public String toString() {
            return Labels.of(this);
        }
    }

    @Option(
            names = "--workload",
            split = ",",
            paramLabel = "NAME",
            description = "Any of ${COMPLETION-CANDIDATES} (default: all).")
    private Set<Part> parts = EnumSet.allOf(Part.class);

    @Option(
            names = "--promotions",
            paramLabel = "N",
            description = "Failovers on each topology (default: ${DEFAULT-VALUE}).")
    private int promotions = 3;

    @Mixin
    private BenchOptions options = new BenchOptions(3, 4, 1);

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Override
    public Integer call() throws IOException, InterruptedException {
        BenchOptions.requireCount(spec.commandLine(), "--promotions", promotions, MAX_PROMOTIONS);
        return options.run(spec.commandLine(), this::measure);
    }

    private Report measure(LocalRedis redis, Harness harness) throws InterruptedException {
        List<Function<Levels, Workload>> workloads = new ArrayList<>();
        if (parts.contains(Part.ALONE)) {
            workloads.add(levels -> levels.locks(LockWorkload.ALONE));
        }
        if (parts.contains(Part.HOT)) {
            workloads.add(levels -> levels.locks(LockWorkload.HOT));
        }
        if (parts.contains(Part.ORDER)) {
            workloads.add(levels -> levels.orders(Part.ORDER.toString(), StockWorkload.ALONE));
        }
        if (parts.contains(Part.ORDERS)) {
            workloads.add(levels -> levels.orders(Part.ORDERS.toString(), StockWorkload.BLOCKING));
        }
        Report costs = workloads.isEmpty()
                ? harness.run(List.of(), List.of())
                : Levels.measure(redis.url(), harness, workloads);

        Consumer<String> progress = spec.commandLine().getErr()::println;
        List<Report.Delay> delays = new ArrayList<>();
        if (parts.contains(Part.SENTINEL)) {
            delays.addAll(Promotion.measure("Sentinel", LocalSentinels::start, promotions, progress));
        }
        if (parts.contains(Part.CLUSTER)) {
            delays.addAll(Promotion.measure("Cluster", LocalCluster::start, promotions, progress));
        }
        return costs.withDelays(delays);
    }
}

package dev.latchkey.lab.bench.failover;

import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.TimedBenchmark;
import dev.latchkey.lab.bench.lock.LockWorkload;
import dev.latchkey.lab.cli.Labels;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalSentinels;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command {@code latchkey bench failover}. */
@Command(
        name = "failover",
        description = "Measures the lock's levels of safety, and the recovery from a failover, beside Redisson.")
public final class FailoverBench extends TimedBenchmark {
    private static final int MAX_PROMOTIONS = 100;

    /** Two workloads of the lock benchmark, and the promotions on two topologies. */
    enum Part {
        ALONE,
        HOT,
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

    FailoverBench() {
        super(/* rounds= */ 15, /* seconds= */ 0.2, /* warmUpSeconds= */ 4);
    }

    @Override
    protected Report measure(LocalRedis redis, Harness harness) throws InterruptedException {
        requireCount("--promotions", promotions, MAX_PROMOTIONS);
        List<LockWorkload> workloads = new ArrayList<>();
        List<Promotion> failovers = new ArrayList<>();
        for (Part part : EnumSet.copyOf(parts)) {
            switch (part) {
                case ALONE -> workloads.add(LockWorkload.ALONE);
                case HOT -> workloads.add(LockWorkload.HOT);
                case SENTINEL -> failovers.add(new Promotion("Sentinel", LocalSentinels::start));
                case CLUSTER -> failovers.add(new Promotion("Cluster", LocalCluster::start));
            }
        }
        Report costs =
                workloads.isEmpty() ? Report.of(redis, List.of()) : SafetyLevels.measure(redis, harness, workloads);
        List<Report.Series> delays = new ArrayList<>();
        for (Promotion failover : failovers) {
            delays.add(failover.measure(promotions, this::progress));
        }
        return costs.with(delays);
    }
}

package dev.latchkey.lab.bench.stock;

import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.TimedBenchmark;
import dev.latchkey.lab.bench.Workload;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalSentinels;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command {@code latchkey bench stock}. */
@Command(
        name = "stock",
        description = "Measures the stock engine, also with a replica and on disk, beside a bare script and Redisson.")
public final class StockBench extends TimedBenchmark {
    @Option(
            names = "--workload",
            split = ",",
            paramLabel = "NAME",
            description = "Any of ${COMPLETION-CANDIDATES} (default: all).")
    private Set<StockWorkload> workloads = EnumSet.allOf(StockWorkload.class);

    @Option(
            names = "--contestant",
            split = ",",
            paramLabel = "NAME",
            description = "Any of ${COMPLETION-CANDIDATES} (default: all).")
    private Set<StockContestant> contestants = EnumSet.allOf(StockContestant.class);

    StockBench() {
        super(/* rounds= */ 20, /* seconds= */ 0.2, /* warmUpSeconds= */ 8);
    }

    @Override
    protected Report measure(LocalRedis redis, Harness harness) throws InterruptedException {
        for (StockWorkload workload : workloads) {
            require(
                    contestants.stream().anyMatch(workload::admits),
                    "none of " + contestants + " runs on " + workload
                            + ": leave it out of --workload, or add latchkey to --contestant");
        }
        try (LocalSentinels replicated = StockServers.startReplicated();
                LocalRedis durable = StockServers.startDurable()) {
            StockServers servers = new StockServers(redis, replicated, durable);
            servers.all().forEach(Load::boundMemory);
            List<Workload> chosen = workloads.stream()
                    .map(workload -> Workload.of(
                            workload.toString(),
                            workload.description,
                            contestants.stream().filter(workload::admits),
                            contestant -> servers.connect(workload, contestant)))
                    .toList();
            return harness.run(servers.all(), chosen);
        }
    }
}

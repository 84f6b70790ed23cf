package dev.latchkey.lab.bench.stock;

import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.TimedBenchmark;
import dev.latchkey.lab.bench.Workload;
import dev.latchkey.localredis.LocalRedis;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command {@code latchkey bench stock}. */
@Command(name = "stock", description = "Measures the stock engine beside a bare Lua decrement and Redisson's lock.")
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
        super(/* rounds= */ 3, /* seconds= */ 2, /* warmUpSeconds= */ 16);
    }

    @Override
    protected Report measure(LocalRedis redis, Harness harness) throws InterruptedException {
        require(
                workloads.stream().allMatch(workload -> contestants.stream().anyMatch(workload::admits)),
                "redisson runs only on blocking: give --workload blocking, or add another contestant");
        Load.boundMemory(redis);
        List<Workload> chosen = workloads.stream()
                .map(workload -> Workload.of(
                        workload.toString(),
                        workload.description,
                        contestants.stream().filter(workload::admits),
                        contestant -> StockTrials.of(workload, contestant.connect(redis.url(), workload.units))))
                .toList();
        return harness.run(List.of(redis), chosen);
    }
}

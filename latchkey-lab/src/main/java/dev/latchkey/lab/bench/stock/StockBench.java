package dev.latchkey.lab.bench.stock;

import static dev.latchkey.lab.bench.Target.Stage.GOAL;
import static dev.latchkey.lab.bench.Target.Stage.NOW;
import static dev.latchkey.lab.bench.stock.Seller.BARE;
import static dev.latchkey.lab.bench.stock.Seller.LATCHKEY;
import static dev.latchkey.lab.bench.stock.Seller.REDISSON;
import static dev.latchkey.lab.bench.stock.StockWorkload.ALONE;
import static dev.latchkey.lab.bench.stock.StockWorkload.ASYNC;
import static dev.latchkey.lab.bench.stock.StockWorkload.BLOCKING;
import static dev.latchkey.lab.bench.stock.StockWorkload.SOLD_OUT;

import dev.latchkey.lab.bench.BenchOptions;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Target;
import dev.latchkey.lab.bench.Workload;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The command {@code latchkey bench stock}. */
@Command(
        name = "stock",
        description = "Measures the stock engine beside a bare Lua decrement and Redisson's lock.",
        sortOptions = false)
public final class StockBench implements Callable<Integer> {
    private static final List<Target> TARGETS = List.of(
            target(BLOCKING, NOW, 50, REDISSON),
            target(BLOCKING, NOW, 1, BARE),
            target(BLOCKING, GOAL, 100, REDISSON),
            target(BLOCKING, GOAL, 1.5, BARE),
            target(ASYNC, NOW, 0.8, BARE),
            target(ASYNC, GOAL, 1.5, BARE),
            target(SOLD_OUT, NOW, 4, BARE),
            target(SOLD_OUT, GOAL, 10, BARE),
            target(ALONE, NOW, 0.6, BARE),
            target(ALONE, GOAL, 0.9, BARE));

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
    private Set<Seller> sellers = EnumSet.allOf(Seller.class);

    @Mixin
    private BenchOptions options = new BenchOptions(3, 16);

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (workloads.stream().anyMatch(workload -> sellers.stream().noneMatch(workload::admits))) {
            throw new ParameterException(
                    spec.commandLine(),
                    "redisson runs only on blocking: give --workload blocking, or add another contestant");
        }
        return options.run(spec.commandLine(), (redis, harness) -> {
            Load.boundMemory(redis);
            return harness.run(
                    workloads.stream()
                            .map(workload -> on(redis.url(), workload))
                            .toList(),
                    TARGETS);
        });
    }

    private Workload on(String url, StockWorkload workload) {
        List<Workload.Entry> entries = sellers.stream()
                .filter(workload::admits)
                .map(seller -> new Workload.Entry(
                        seller.toString(), () -> new StockTrial(workload, seller.open(url, workload.units))))
                .toList();
        return new Workload(workload.toString(), workload.description, entries);
    }

    private static Target target(StockWorkload workload, Target.Stage stage, double atLeast, Seller rival) {
        return new Target(
                stage,
                workload.toString(),
                LATCHKEY.toString(),
                Target.Measure.RATE,
                List.of(rival.toString()),
                atLeast);
    }
}

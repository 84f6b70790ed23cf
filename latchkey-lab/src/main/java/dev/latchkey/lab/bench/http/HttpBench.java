package dev.latchkey.lab.bench.http;

import dev.latchkey.lab.bench.BenchOptions;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.Target;
import dev.latchkey.lab.bench.Workload;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The command {@code latchkey bench http}. */
@Command(
        name = "http",
        description = "Measures orders through the HTTP service, and then overloads it.",
        sortOptions = false)
public final class HttpBench implements Callable<Integer> {
    private static final String WORKLOAD = "http";
    private static final String LATCHKEY = "latchkey";
    private static final String CONSTANT = "constant";
    private static final String REDISSON = "redisson";
    private static final int MAX_OVERLOAD_SECONDS = 60;
    private static final List<Target> TARGETS = List.of(
            new Target(Target.Stage.NOW, WORKLOAD, LATCHKEY, Target.Measure.RATE, List.of(REDISSON), 5),
            new Target(Target.Stage.GOAL, WORKLOAD, LATCHKEY, Target.Measure.RATE, List.of(CONSTANT), 0.8));

    @Option(
            names = "--overload-seconds",
            paramLabel = "S",
            description = "Length of each of the three loads at the end (default: ${DEFAULT-VALUE}).")
    private int overloadSeconds = 6;

    @Mixin
    private BenchOptions options = new BenchOptions(5, 20);

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Override
    public Integer call() throws IOException, InterruptedException {
        BenchOptions.requireCount(spec.commandLine(), "--overload-seconds", overloadSeconds, MAX_OVERLOAD_SECONDS);
        return options.run(spec.commandLine(), (redis, harness) -> {
            Load.boundMemory(redis);
            try (Shop shop = new Shop(redis)) {
                Workload orders = new Workload(
                        WORKLOAD,
                        HttpTrial.CONNECTIONS + " connections from another process",
                        List.of(
                                new Workload.Entry(LATCHKEY, () -> new HttpTrial(shop, shop.latchkey())),
                                new Workload.Entry(CONSTANT, () -> new HttpTrial(shop, shop.constant())),
                                new Workload.Entry(REDISSON, () -> new HttpTrial(shop, shop.redisson()))));
                Report rates = harness.run(List.of(orders), TARGETS);
                spec.commandLine().getErr().println("overloading");
                Report.Series overload = new Overload(shop, redis, Duration.ofSeconds(overloadSeconds)).run();
                return new Report(
                        rates.setup(), rates.workloads(), rates.targets(), List.of(), List.of(), List.of(overload));
            }
        });
    }
}

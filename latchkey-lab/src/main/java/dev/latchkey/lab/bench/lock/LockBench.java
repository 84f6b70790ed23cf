package dev.latchkey.lab.bench.lock;

import dev.latchkey.lab.bench.BenchOptions;
import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Workload;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.LocalRedis;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The command {@code latchkey bench lock}. */
@Command(
        name = "lock",
        description = "Measures the lock beside Redisson, Spring Integration and plain SET NX.",
        sortOptions = false)
public final class LockBench implements Callable<Integer> {
    private static final int MAX_RETRY_MILLIS = 1000;
    private static final Duration DISTANCE = Duration.ofMillis(1);

    @Option(
            names = "--workload",
            split = ",",
            paramLabel = "NAME",
            description = "Any of ${COMPLETION-CANDIDATES} (default: the first five).")
    private Set<LockWorkload> workloads = EnumSet.range(LockWorkload.HOT, LockWorkload.SPREAD);

    @Option(
            names = "--contestant",
            split = ",",
            paramLabel = "NAME",
            description = "Any of ${COMPLETION-CANDIDATES} (default: all).")
    private Set<Contestant> contestants = EnumSet.allOf(Contestant.class);

    @Option(
            names = "--retry-millis",
            paramLabel = "N",
            description = "Sleep between the attempts of spring-spin and setnx (default: ${DEFAULT-VALUE}).")
    private int retryMillis = 10;

    @Mixin
    private BenchOptions options = new BenchOptions(3, 12);

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Override
    public Integer call() throws IOException, InterruptedException {
        BenchOptions.requireCount(spec.commandLine(), "--retry-millis", retryMillis, MAX_RETRY_MILLIS);
        if (workloads.stream().anyMatch(workload -> contestants.stream().noneMatch(workload::admits))) {
            throw new ParameterException(
                    spec.commandLine(),
                    "jvm-lock runs only on hot and hot-distant: give --workload hot, or add another contestant");
        }
        return options.run(spec.commandLine(), this::measure);
    }

    private Report measure(LocalRedis redis, Harness harness) throws InterruptedException {
        Duration retry = Duration.ofMillis(retryMillis);
        try (FaultProxy network = FaultProxy.to(redis.port());
                ClientJvms jvms = new ClientJvms(redis.url(), retry)) {
            network.delay(DISTANCE);
            List<Workload> chosen = new ArrayList<>();
            for (LockWorkload workload : workloads) {
                String url = workload == LockWorkload.HOT_DISTANT ? network.url() : redis.url();
                chosen.add(on(
                        workload,
                        contestant -> workload == LockWorkload.HOT_JVMS
                                ? jvms.connect(workload, contestant)
                                : new LockTrial(url, workload, contestant.clients(url, retry))));
            }
            return harness.run(chosen, LockTargets.ALL);
        }
    }

    private Workload on(LockWorkload workload, Function<Contestant, Trial> connect) {
        List<Workload.Entry> entries = contestants.stream()
                .filter(workload::admits)
                .map(contestant -> new Workload.Entry(contestant.toString(), () -> connect.apply(contestant)))
                .toList();
        return new Workload(workload.toString(), workload.description, entries);
    }
}

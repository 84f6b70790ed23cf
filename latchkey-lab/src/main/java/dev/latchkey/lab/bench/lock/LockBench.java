package dev.latchkey.lab.bench.lock;

import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.TimedBenchmark;
import dev.latchkey.lab.bench.Workload;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command {@code latchkey bench lock}. */
@Command(
        name = "lock",
        description = "Measures the locks and the semaphore beside Redisson, Spring Integration and plain SET NX.")
public final class LockBench extends TimedBenchmark {
    private static final int MAX_RETRY_MILLIS = 1000;
    private static final Duration DISTANCE = Duration.ofMillis(1);
    private static final int ROUNDS_IN_A_LONG_ONE = 10;

    @Option(
            names = "--workload",
            split = ",",
            paramLabel = "NAME",
            description = "Any of ${COMPLETION-CANDIDATES} (default: the first eight).")
    private Set<LockWorkload> workloads = EnumSet.noneOf(LockWorkload.class);

    @Option(
            names = "--contestant",
            split = ",",
            paramLabel = "NAME",
            description = "Any of ${COMPLETION-CANDIDATES} (default: all).")
    private Set<LockContestant> contestants = EnumSet.allOf(LockContestant.class);

    @Option(
            names = "--retry-millis",
            paramLabel = "N",
            description = "Sleep between the attempts of spring-spin and setnx (default: ${DEFAULT-VALUE}).")
    private int retryMillis = 10;

    @Option(
            names = "--long-round",
            paramLabel = "S",
            description = "Length of the round that shows waits and starvation (default: ten usual rounds).")
    private @Nullable Double longRoundSeconds;

    LockBench() {
        super(/* rounds= */ 20, /* seconds= */ 0.2, /* warmUpSeconds= */ 10);
    }

    @Override
    protected Report measure(LocalRedis redis, Harness harness) throws InterruptedException {
        requireCount("--retry-millis", retryMillis, MAX_RETRY_MILLIS);
        for (LockWorkload workload : workloads) {
            require(
                    hasContestant(workload),
                    "none of " + contestants + " runs on " + workload + ": add one of "
                            + Stream.of(LockContestant.values())
                                    .filter(workload::admits)
                                    .toList() + " to --contestant");
        }
        Duration retry = Duration.ofMillis(retryMillis);
        Duration longRound = longRoundSeconds == null
                ? harness.round().multipliedBy(ROUNDS_IN_A_LONG_ONE)
                : duration("--long-round", longRoundSeconds, 0);
        try (FaultProxy network = FaultProxy.to(redis.port());
                ClientJvms jvms = new ClientJvms()) {
            network.delay(DISTANCE);
            List<Workload> chosen = new ArrayList<>();
            for (LockWorkload workload : workloads.isEmpty() ? usualWorkloads() : workloads) {
                String url = workload == LockWorkload.HOT_DISTANT ? network.url() : redis.url();
                chosen.add(Workload.of(
                                workload.toString(),
                                workload.description,
                                contestants.stream().filter(workload::admits),
                                contestant -> switch (workload) {
                                    case HOT_JVMS -> jvms.connect(url, workload, contestant, retry);
                                    case READ_HEAVY, SEMAPHORE ->
                                        SharedTrials.of(url, workload, contestant.sharedClients(url));
                                    default -> LockTrials.of(url, workload, contestant.clients(url, retry));
                                })
                        .withLongRound(workload.canStarve() ? longRound : Duration.ZERO));
            }
            return harness.run(List.of(redis), chosen);
        }
    }

    private Set<LockWorkload> usualWorkloads() {
        Set<LockWorkload> usual = EnumSet.range(LockWorkload.HOT, LockWorkload.SEMAPHORE);
        usual.removeIf(workload -> !hasContestant(workload));
        return usual;
    }

    private boolean hasContestant(LockWorkload workload) {
        return contestants.stream().anyMatch(workload::admits);
    }
}

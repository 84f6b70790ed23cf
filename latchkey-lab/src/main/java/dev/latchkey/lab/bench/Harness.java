package dev.latchkey.lab.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Measures contestants so that none gains from its place in the order.
 *
 * <p>All of them warm up on all workloads before anything is timed, so the JIT has seen every path. On each workload
 * they then take turns, round by round, and each round starts with a different one, so that a slow spell of the machine
 * falls on all.
 */
public final class Harness {
    /** Redis buffers the whole sample until it is read, so this stays short. */
    private static final Duration LONGEST_SAMPLE = Duration.ofMillis(300);

    private final List<String> redisUrls;
    private final Plan plan;
    private final Consumer<String> progress;

    /** Creates a harness for a Redis server that has no password and no other users. */
    public Harness(String redisUrl, Plan plan, Consumer<String> progress) {
        this(List.of(redisUrl), plan, progress);
    }

    private Harness(List<String> redisUrls, Plan plan, Consumer<String> progress) {
        this.redisUrls = redisUrls;
        this.plan = plan;
        this.progress = progress;
    }

    /** Returns a harness that counts the commands of these servers too. */
    public Harness alsoCounting(List<String> urls) {
        return new Harness(Stream.concat(redisUrls.stream(), urls.stream()).toList(), plan, progress);
    }

    /**
     * Runs the workloads and judges the targets whose contestants took part.
     *
     * @throws BenchmarkFailure at the first wrong result
     */
    public Report run(List<Workload> workloads, List<Target> targets) throws InterruptedException {
        try (CommandCounter commands = new CommandCounter(redisUrls)) {
            for (Workload workload : workloads) {
                warmUp(workload, plan.warmUp().dividedBy(workloads.size()), commands);
            }
            List<Report.Table> tables = new ArrayList<>();
            List<Target.Verdict> verdicts = new ArrayList<>();
            for (Workload workload : workloads) {
                List<Result> results = measure(workload, commands);
                tables.add(new Report.Table(workload.name(), workload.description(), results));
                targets.forEach(target -> target.judge(results).ifPresent(verdicts::add));
            }
            return new Report(
                    Report.Setup.of(plan, commands.serverVersion()), tables, verdicts, List.of(), List.of(), List.of());
        }
    }

    private void warmUp(Workload workload, Duration length, CommandCounter commands) throws InterruptedException {
        for (Workload.Entry entry : workload.entries()) {
            try (Runner runner = new Runner(workload, entry, commands)) {
                progress.accept("warming up " + runner);
                runner.run(length);
            }
        }
    }

    private List<Result> measure(Workload workload, CommandCounter commands) throws InterruptedException {
        List<Runner> runners = new ArrayList<>();
        try {
            for (Workload.Entry entry : workload.entries()) {
                Runner runner = new Runner(workload, entry, commands);
                runners.add(runner);
                // This also opens the connections that a library makes only on first use.
                runner.sampleCommands(Collections.min(List.of(LONGEST_SAMPLE, plan.round())));
            }
            List<Runner> order = new ArrayList<>(runners);
            for (int round = 1; round <= plan.rounds(); round++) {
                for (Runner runner : order) {
                    double rate = runner.runTimed(plan.round()).operationsPerSecond();
                    progress.accept(String.format(
                            Locale.ROOT, "round %d of %d, %s: %,.0f ops/s", round, plan.rounds(), runner, rate));
                }
                Collections.rotate(order, -1);
            }
            return runners.stream().map(Runner::result).toList();
        } finally {
            runners.forEach(Runner::close);
        }
    }
}

package dev.latchkey.lab.bench;

import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/**
 * Measures contestants so that none gains from its place in the order.
 *
 * <p>All of them warm up on all workloads before anything is timed, so the JIT has seen every path. On each workload
 * they then take turns, round by round, and each round starts with a different one, so that a slow spell of the machine
 * falls on all.
 *
 * @param warmUp for each contestant, divided among the workloads
 * @param round for each contestant on each workload
 */
public record Harness(Duration warmUp, int rounds, Duration round, Consumer<String> progress) {
    /** A library opens some connections only on first use, so each new client runs for this long before it is timed. */
    private static final Duration FIRST_RUN = Duration.ofMillis(300);

    /** Runs the workloads, and counts the commands that these servers run meanwhile. */
    public Report run(List<LocalRedis> servers, List<Workload> workloads) throws InterruptedException {
        for (Workload workload : workloads) {
            for (String contestant : workload.contestants().keySet()) {
                try (Runner runner = new Runner(workload, contestant, servers)) {
                    progress.accept("warming up " + runner);
                    runner.run(warmUp.dividedBy(workloads.size()));
                }
            }
        }
        List<Report.Comparison> comparisons = new ArrayList<>();
        for (Workload workload : workloads) {
            comparisons.add(new Report.Comparison(workload.name(), workload.description(), measure(workload, servers)));
        }
        return new Report(Report.Setup.of(servers.get(0), warmUp, rounds, round), comparisons, List.of());
    }

    private List<Result> measure(Workload workload, List<LocalRedis> servers) throws InterruptedException {
        List<Runner> runners = new ArrayList<>();
        try {
            for (String contestant : workload.contestants().keySet()) {
                Runner runner = new Runner(workload, contestant, servers);
                runners.add(runner);
                runner.run(Collections.min(List.of(FIRST_RUN, round)));
            }
            List<Runner> order = new ArrayList<>(runners);
            for (int number = 1; number <= rounds; number++) {
                for (Runner runner : order) {
                    double rate = runner.runTimed(round).operationsPerSecond();
                    progress.accept(String.format(
                            Locale.ROOT, "round %d of %d, %s: %,.0f ops/s", number, rounds, runner, rate));
                }
                Collections.rotate(order, -1);
            }
            return runners.stream().map(Runner::result).toList();
        } finally {
            runners.forEach(Runner::close);
        }
    }
}

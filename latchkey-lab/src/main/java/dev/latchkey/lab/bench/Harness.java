package dev.latchkey.lab.bench;

import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.Consumer;

/**
 * Measures contestants so that none gains from its place in the order.
 *
 * <p>All of them warm up on all workloads before anything is timed, so the JIT has seen every path. On each workload
 * they then take turns, round by round, and each round starts with a different one, so that a slow spell of the machine
 * falls on all. The rounds are many and short, so that the rates which a {@link Ratio} pairs are close in time.
 *
 * @param warmUp for each contestant, divided among the workloads that it runs on
 * @param round for each contestant on each workload
 */
public record Harness(Duration warmUp, int rounds, Duration round, Consumer<String> progress) {
    /** A library opens some connections only on first use, so each new client runs for this long before it is timed. */
    private static final Duration FIRST_RUN = Duration.ofMillis(300);

    /** Runs the workloads, and counts the work of the primaries among these servers. */
    public Report run(List<LocalRedis> redis, List<Workload> workloads) throws InterruptedException {
        Servers servers = new Servers(redis);
        for (Workload workload : workloads) {
            for (String contestant : workload.contestants().keySet()) {
                long shares = workloads.stream()
                        .filter(each -> each.contestants().containsKey(contestant))
                        .count();
                try (Runner runner = new Runner(workload, contestant, servers)) {
                    progress.accept("warming up " + runner);
                    runner.runUntimed(warmUp.dividedBy(shares));
                }
            }
        }
        List<Report.Comparison> comparisons = new ArrayList<>();
        for (Workload workload : workloads) {
            comparisons.add(new Report.Comparison(workload.name(), workload.description(), measure(workload, servers)));
        }
        return new Report(Report.Setup.of(redis.get(0), warmUp, rounds, round), comparisons, List.of());
    }

    private List<Result> measure(Workload workload, Servers servers) throws InterruptedException {
        List<Runner> runners = new ArrayList<>();
        try {
            for (String contestant : workload.contestants().keySet()) {
                Runner runner = new Runner(workload, contestant, servers);
                runners.add(runner);
                runner.runUntimed(Collections.min(List.of(FIRST_RUN, round)));
            }
            if (!workload.longRound().isZero()) {
                for (Runner runner : runners) {
                    progress.accept("long round, " + runner);
                    runner.runLong(workload.longRound());
                }
            }
            List<Runner> order = new ArrayList<>(runners);
            for (int number = 1; number <= rounds; number++) {
                progress.accept(workload.name() + ", round " + number + " of " + rounds + ": " + takeTurns(order));
                Collections.rotate(order, -1);
            }
            return runners.stream().map(Runner::result).toList();
        } finally {
            runners.forEach(Runner::close);
        }
    }

    /** Gives each a timed round, and returns their rates as text. */
    private String takeTurns(List<Runner> order) throws InterruptedException {
        StringJoiner rates = new StringJoiner(", ");
        for (Runner runner : order) {
            double rate = runner.runTimed(round).operationsPerSecond();
            rates.add(String.format(Locale.ROOT, "%s %,.0f/s", runner.contestant(), rate));
        }
        return rates.toString();
    }
}

package dev.latchkey.lab.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;

class HarnessTest {
    private static final Duration SHORT = Duration.ofMillis(20);

    @Test
    void commandsAreCountedWithAndWithoutThoseInsideScripts() throws Exception {
        try (LocalRedis redis = LocalRedis.start()) {
            Worker worker = meter -> {
                for (int i = 0; i < 50; i++) {
                    long startNanos = System.nanoTime();
                    redis.call("EVAL", "redis.call('INCR', 'n') return redis.call('INCR', 'n')", "0");
                    meter.completed(startNanos);
                }
            };

            Result result = run(redis, 1, new Workload.Entry("script", () -> new Unchecked(List.of(worker))))
                    .get(0);

            assertThat(result.commandsSent()).isCloseTo(1, within(0.05));
            assertThat(result.commandsRun()).isCloseTo(3, within(0.05));
        }
    }

    @Test
    void allWarmUpFirstAndEachRoundStartsWithAnotherContestant() throws Exception {
        List<String> turns = new ArrayList<>();
        try (LocalRedis redis = LocalRedis.start()) {
            run(
                    redis,
                    3,
                    new Workload.Entry("a", () -> new Unchecked(List.of(meter -> turns.add("a")))),
                    new Workload.Entry("b", () -> new Unchecked(List.of(meter -> turns.add("b")))));
        }
        String warmUpAndSample = "abab";
        assertThat(String.join("", turns)).isEqualTo(warmUpAndSample + "ab" + "ba" + "ab");
    }

    @Test
    void aWorkerThatStarvesForAWholeRoundShowsInTheWaitsAndTheShare() throws Exception {
        Worker starved = meter -> {
            long startNanos = System.nanoTime();
            while (meter.running()) {
                Thread.onSpinWait();
            }
            meter.completed(startNanos);
        };

        Round round = Round.run(List.of(starved), SHORT);

        assertThat(round.operations()).isOne();
        assertThat(round.operationsPerSecond()).isZero();
        assertThat(round.leastServedShare()).isZero();
    }

    @Test
    void anOperationThatThrowsFailsTheRound() {
        Worker broken = meter -> {
            throw new IllegalStateException("no connection");
        };
        assertThatThrownBy(() -> Round.run(List.of(broken), SHORT))
                .isInstanceOf(BenchmarkFailure.class)
                .hasMessageContaining("no connection");
    }

    @Test
    void aResultGivesTheMedianAndTheRangeOfItsRounds() {
        Result result = result("ours", 900, 100, 200);
        assertThat(List.of(result.slowestRound(), result.operationsPerSecond(), result.fastestRound()))
                .containsExactly(100.0, 200.0, 900.0);
        assertThat(result("ours", 100, 200).operationsPerSecond()).isEqualTo(150);
    }

    @Test
    void aTargetIsJudgedAgainstTheBestRivalAndOnlyWhenAllRan() {
        Target target = new Target(Target.Stage.GOAL, "job", "ours", Target.Measure.RATE, List.of("slow", "fast"), 2);

        assertThat(target.judge(List.of(result("ours", 300), result("slow", 100), result("fast", 200))))
                .contains(new Target.Verdict("job", "goal", "ops/s over that of the best peer (fast)", 2, 1.5, false));
        assertThat(target.judge(List.of(result("ours", 300), result("slow", 100))))
                .isEmpty();
    }

    private static Result result(String contestant, double... rates) {
        List<Round> rounds = new ArrayList<>();
        for (double rate : rates) {
            rounds.add(new Round(rate, 1, new Histogram(2)));
        }
        return Result.of("job", contestant, rounds, 0, 0);
    }

    private static List<Result> run(LocalRedis redis, int rounds, Workload.Entry... entries) throws Exception {
        return new Harness(redis.url(), new Plan(SHORT, rounds, SHORT), line -> {})
                .run(List.of(new Workload("job", "", List.of(entries))), List.of())
                .workloads()
                .get(0)
                .results();
    }

    private record Unchecked(List<Worker> workers) implements Trial {
        @Override
        public void check(long operations) {}

        @Override
        public void close() {}
    }
}

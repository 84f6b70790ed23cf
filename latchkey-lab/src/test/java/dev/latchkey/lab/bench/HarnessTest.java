package dev.latchkey.lab.bench;

import static java.time.Duration.ZERO;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;

class HarnessTest {
    private static final Duration SHORT = Duration.ofMillis(20);

    @Test
    void commandsAreCountedWithThoseInsideScripts() throws Exception {
        try (LocalRedis redis = LocalRedis.start()) {
            Worker worker = meter -> {
                for (int i = 0; i < 50; i++) {
                    long startNanos = System.nanoTime();
                    redis.call("EVAL", "redis.call('INCR', 'n') return redis.call('INCR', 'n')", "0");
                    meter.completed(startNanos);
                }
            };

            Result result = run(redis, 1, Map.of("script", worker)).get(0);

            assertThat(result.commandsRun()).isCloseTo(3, within(0.05));
            assertThat(result.redisMicros()).isPositive();
        }
    }

    @Test
    void allWarmUpFirstAndEachRoundStartsWithAnotherContestant() throws Exception {
        List<String> turns = new ArrayList<>();
        try (LocalRedis redis = LocalRedis.start()) {
            run(redis, 3, Map.of("a", meter -> turns.add("a"), "b", meter -> turns.add("b")));
        }
        String untimed = "abab";
        assertThat(String.join("", turns)).isEqualTo(untimed + "ab" + "ba" + "ab");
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
    void aThreadThatOnlyGetsToReadShowsInTheFiguresOfTheWrites() throws Exception {
        Duration writeWait = Duration.ofMinutes(1);
        Duration length = Duration.ofMinutes(1);
        Worker reader = meter -> {
            awaitEndOfLeadIn(meter, length);
            meter.completed(System.nanoTime());
        };
        Worker writer = meter -> {
            awaitEndOfLeadIn(meter, length);
            meter.completedWrite(System.nanoTime() - writeWait.toNanos());
        };

        // A round ends when its workers return, so this length only keeps both operations inside it.
        Round round = Round.run(List.of(reader, writer), length);
        Result result = Result.of("job", "ours", List.of(round), List.of(round), Servers.Usage.NONE);

        assertThat(result.leastServedShare()).isOne();
        assertThat(result.writes().leastServedShare()).isZero();
        assertThat(result.writes().operationsPerSecond()).isEqualTo(result.operationsPerSecond() / 2);
        assertThat(result.writes().p50Millis()).isGreaterThanOrEqualTo((double) writeWait.toMillis());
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
    void anOperationInTheLeadInIsCheckedButAddsNothingToTheRate() {
        long nowNanos = System.nanoTime();
        Meter meter = new Meter(nowNanos + MINUTES.toNanos(10), nowNanos + MINUTES.toNanos(11));

        meter.completed(nowNanos);

        assertThat(meter.read().inTime()).isZero();
        assertThat(meter.read().waitNanos().getTotalCount()).isOne();
        assertThat(meter.timeLeft()).isEqualTo(Duration.ofMinutes(1));
    }

    @Test
    void theWaitsComeFromTheLongRoundWhichAddsNoRate() throws Exception {
        Duration starvation = Duration.ofMinutes(10);
        // The warm-up, the first run, the long round and two timed ones.
        var waits = List.of(ZERO, ZERO, starvation, ZERO, ZERO).iterator();
        Worker worker =
                meter -> meter.completed(System.nanoTime() - waits.next().toNanos());

        try (LocalRedis redis = LocalRedis.start()) {
            Result result =
                    run(redis, 2, job(Map.of("a", worker)).withLongRound(SHORT)).get(0);

            assertThat(result.rates()).hasSize(2);
            assertThat(result.p50Millis()).isGreaterThanOrEqualTo((double) starvation.toMillis());
        }
    }

    @Test
    void noRoundStartsWhileRedisWorksInTheBackground() throws Exception {
        try (LocalRedis redis =
                LocalRedis.builder().config("rdb-key-save-delay", "100000").start()) {
            redis.call("SET", "key", "value");
            List<String> saving = new ArrayList<>();
            Worker leavesWork = meter -> {
                saving.add(redis.info("persistence").get("rdb_bgsave_in_progress"));
                redis.call("BGSAVE");
            };

            run(redis, 1, Map.of("a", leavesWork));

            assertThat(saving).containsOnly("0");
        }
    }

    @Test
    void aResultGivesTheMedianOfItsRounds() {
        assertThat(result("ours", 900, 100, 200).operationsPerSecond()).isEqualTo(200);
        assertThat(result("ours", 100, 200).operationsPerSecond()).isEqualTo(150);
    }

    @Test
    void driftThatFallsOnBothContestantsDoesNotWidenTheInterval() {
        Result ours = result("ours", 150, 300, 450, 600, 750, 900);

        assertThat(Ratio.of(ours, result("peer", 100, 200, 300, 400, 500, 600))).isEqualTo(new Ratio(1.5, 1.5, 1.5));
    }

    @Test
    void theIntervalIncludesOneWhenTheRoundsDisagreeOnTheWinner() {
        Result ours = result("ours", 150, 300, 450, 600, 750, 900);

        Ratio ratio = Ratio.of(ours, result("peer", 600, 500, 400, 300, 200, 100));

        assertThat(ratio.value()).isEqualTo(1.5);
        assertThat(1.0).isStrictlyBetween(ratio.low(), ratio.high());
    }

    @Test
    void tooFewRoundsGiveNoInterval() {
        assertThat(Ratio.of(result("ours", 3, 3, 3, 3, 3), result("peer", 1, 1, 1, 1, 1)))
                .hasToString("3.0");
    }

    @Test
    void theFirstContestantIsGivenOverEachPeerAndAVariantAsAShareOfTheFirst() {
        var results = List.of(steady("ours", 300), steady("ours-safer", 150), steady("peer", 100), steady("stuck", 0));
        var setup = new Report.Setup(2, "Linux", "17", "7", 0, 6, 1);
        var report = new Report(setup, List.of(new Report.Comparison("job", "", results)), List.of());

        assertThat(MarkdownReport.of(report))
                .containsPattern("\\| ours-safer .* 0.50 \\(0.50–0.50\\) of ours \\|")
                .containsPattern("\\| peer .* 3.0 \\(3.0–3.0\\) \\|")
                .containsPattern("\\| stuck .* n/a \\|");
    }

    private static void awaitEndOfLeadIn(Meter meter, Duration length) throws InterruptedException {
        while (meter.timeLeft().equals(length)) {
            Thread.sleep(1);
        }
    }

    static Result steady(String contestant, double rate) {
        return result(contestant, rate, rate, rate, rate, rate, rate);
    }

    private static Result result(String contestant, double... rates) {
        List<Round> rounds = DoubleStream.of(rates)
                .mapToObj(rate -> new Round(rate, 1, new Histogram(2), null))
                .toList();
        return Result.of("job", contestant, rounds, rounds, Servers.Usage.NONE);
    }

    /** These contestants have one worker each, and run in the order of their names. */
    private static Workload job(Map<String, Worker> workers) {
        return Workload.of(
                "job",
                "",
                workers.keySet().stream().sorted(),
                name -> new Trial(() -> List.of(workers.get(name)), operations -> {}, () -> {}));
    }

    private static List<Result> run(LocalRedis redis, int rounds, Map<String, Worker> workers) throws Exception {
        return run(redis, rounds, job(workers));
    }

    private static List<Result> run(LocalRedis redis, int rounds, Workload job) throws Exception {
        Report report = new Harness(SHORT, rounds, SHORT, line -> {}).run(List.of(redis), List.of(job));
        return report.workloads().get(0).results();
    }
}

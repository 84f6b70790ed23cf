package dev.latchkey.lab.bench.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.lab.bench.BenchRun;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Plan;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.Result;
import dev.latchkey.lab.bench.Target;
import dev.latchkey.lab.bench.Workload;
import dev.latchkey.lab.bench.lock.LockClient.Mutex;
import dev.latchkey.localredis.LocalRedis;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class LockBenchTest {

    @Test
    void everyDistributedLockRunsAndItsTargetsAreJudged() throws Exception {
        Report report = BenchRun.of("lock --workload alone --warm-up 0 --rounds 1 --seconds 0.1 --json")
                .report();

        assertThat(report.workloads().get(0).results())
                .extracting(Result::contestant)
                .containsExactly(
                        "latchkey",
                        "redisson",
                        "redisson-default",
                        "redisson-fair",
                        "spring-spin",
                        "spring-pubsub",
                        "setnx");
        assertThat(report.targets()).extracting(Target.Verdict::stage).containsExactly("now", "goal");
    }

    @Test
    void aContendedRunPrintsMarkdownTables() {
        BenchRun run =
                BenchRun.of("lock --workload hot --contestant latchkey,jvm-lock --warm-up 0 --rounds 2 --seconds 0.1");

        assertThat(run.output())
                .containsPattern("\\| contestant +\\| +ops/s \\|.*\n\\| -+ \\| -+: \\|.*\n\\| latchkey ")
                .contains("ops/s over that of jvm-lock")
                .doesNotContain("redisson");
    }

    @Test
    @Tag("full")
    void clientsRunInOtherJvmsAndAcrossASlowNetwork(@TempDir Path folder) throws Exception {
        Path chart = folder.resolve("chart.svg");
        Report report = BenchRun.of("lock --workload hot-distant,hot-jvms --contestant latchkey --warm-up 0"
                        + " --rounds 1 --seconds 1 --json --chart " + chart)
                .report();

        assertThat(report.workloads())
                .hasSize(2)
                .allSatisfy(
                        table -> assertThat(table.results().get(0).p50Millis()).isPositive());
        assertThat(chart).content().contains("<svg", "hot-jvms", ">latchkey<");
    }

    @ParameterizedTest
    @EnumSource(names = {"HOT", "EMPTY"})
    void aLockThatDoesNotExcludeFailsTheBenchmark(LockWorkload workload) {
        LockClient open = name -> new Mutex(() -> {}, () -> {});
        Plan untilItFails = new Plan(Duration.ZERO, 100, Duration.ofMillis(100));
        try (LocalRedis redis = LocalRedis.start()) {
            var entry = new Workload.Entry("open", () -> new LockTrial(redis.url(), workload, () -> open));
            Harness harness = new Harness(redis.url(), untilItFails, line -> {});

            assertThatThrownBy(() -> harness.run(List.of(new Workload("job", "", List.of(entry))), List.of()))
                    .isInstanceOf(BenchmarkFailure.class)
                    .hasMessageContainingAll("open on job", "did not exclude");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "--rounds 0, --rounds must be",
        "--seconds NaN, --seconds must be",
        "--warm-up 601, --warm-up must be",
        "--retry-millis 0, --retry-millis must be",
        "--chart no/such/folder.svg, --chart must name",
        "--workload tepid, hot-fixed",
        "--workload own --contestant jvm-lock, only on hot"
    })
    void badFlagsAreRefusedWithAReason(String flags, String reason) {
        assertThat(BenchRun.of("lock " + flags).refusal()).contains(reason);
    }
}

package dev.latchkey.lab.bench.failover;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.lab.bench.BenchRun;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.Result;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FailoverBenchTest {
    private static final String BRIEFLY = "failover --warm-up 0 --rounds 1 --seconds 0.1 --promotions 1 ";

    @Test
    @Tag("full")
    void everyLevelRunsBesideRedisson() throws IOException {
        Report report = BenchRun.of(BRIEFLY + "--workload alone,order --json").report();

        assertThat(report.workloads().get(0).results())
                .extracting(Result::contestant)
                .containsExactly(
                        "latchkey",
                        "redisson",
                        "latchkey-default",
                        "latchkey-no-wait",
                        "latchkey-replicas",
                        "redisson-no-wait",
                        "redisson-replicas",
                        "latchkey-redlock",
                        "redisson-redlock");
        assertThat(report.workloads().get(0).results())
                .filteredOn(result -> result.contestant().endsWith("redlock"))
                .as("a grant and a release are counted on each of five servers")
                .allMatch(result -> result.commandsRun() >= 10);
        assertThat(report.workloads().get(1).results())
                .extracting(Result::contestant)
                .containsExactly(
                        "latchkey-default",
                        "latchkey-no-wait",
                        "latchkey-replicas",
                        "redisson-no-wait",
                        "redisson-replicas");
    }

    @Test
    @Tag("full")
    void contendedLocksAndOrdersAreRightAtEveryLevelAndEveryClientFollowsAPromotion() {
        assertThat(BenchRun.of(BRIEFLY + "--workload hot,orders,sentinel,cluster")
                        .output())
                .contains("`hot`", "`orders`", "| latchkey-redlock ")
                .containsPattern("\\| promotion to first grant, Sentinel \\| redisson-tuned +\\|")
                .containsPattern("\\| promotion to first grant, Cluster +\\| latchkey +\\| +[\\d,]+ \\|");
    }

    @ParameterizedTest
    @CsvSource({"--promotions 0, --promotions must be", "--workload own, sentinel"})
    void badFlagsAreRefusedWithAReason(String flags, String reason) {
        assertThat(BenchRun.of("failover " + flags).refusal()).contains(reason);
    }
}

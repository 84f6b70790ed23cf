package dev.latchkey.lab.bench;

import static dev.latchkey.lab.LabRun.BRIEFLY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.lab.LabRun;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the benchmarks that need only one Redis server, at their smallest. */
class BenchCommandTest {
    @Test
    void everyDistributedLockRuns() {
        Report report =
                LabRun.of("bench lock --workload alone --json" + BRIEFLY).json(Report.class);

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
    }

    @Test
    void aContendedRunPrintsMarkdownTables() {
        assertThat(LabRun.of("bench lock --workload hot --contestant latchkey,jvm-lock" + BRIEFLY)
                        .output())
                .containsPattern(
                        "\\| contestant +\\| +ops/s \\|.*\n\\| -+ \\| -+: \\|.*\n\\| latchkey .*\n\\| jvm-lock ")
                .doesNotContain("redisson", "writes alone");
    }

    @Test
    void readersAndPermitsRunBesideRedissonsAndWritesAreReportedApart() {
        String arguments = "lock --workload read-heavy,semaphore --contestant latchkey,redisson,setnx --long-round 0";

        assertThat(LabRun.of("bench " + arguments + BRIEFLY).output())
                .containsSubsequence(
                        "`read-heavy`",
                        "| latchkey ",
                        "| redisson ",
                        "| writes alone ",
                        "| latchkey ",
                        "`semaphore`",
                        "| latchkey ",
                        "| redisson ")
                .containsOnlyOnce("writes alone")
                .doesNotContain("setnx");
    }

    @Test
    void withNoWorkloadNamedAContestantRunsOnTheUsualOnesThatAdmitIt() {
        Report report = LabRun.of("bench lock --contestant jvm-lock,renewed --long-round 0.05 --json" + BRIEFLY)
                .json(Report.class);

        assertThat(report.workloads())
                .map(Report.Comparison::name)
                .containsExactly("hot", "hot-fixed", "read-heavy", "semaphore");
        assertThat(report.workloads().get(2).results().get(0).writes().longestMillis())
                .isPositive();
    }

    @Test
    void everyStockWorkloadRuns() {
        Report report = LabRun.of("bench stock --json" + BRIEFLY).json(Report.class);

        assertThat(report.workloads().stream().flatMap(workload -> workload.results().stream()))
                .map(result -> result.workload() + " " + result.contestant())
                .containsExactly(
                        "blocking latchkey",
                        "blocking latchkey-replica",
                        "blocking latchkey-fsync",
                        "blocking bare",
                        "blocking redisson",
                        "async latchkey",
                        "async latchkey-replica",
                        "async latchkey-fsync",
                        "async bare",
                        "sold-out latchkey",
                        "sold-out bare",
                        "alone latchkey",
                        "alone latchkey-replica",
                        "alone latchkey-fsync",
                        "alone bare");
    }

    @Test
    void aLargeSaleReportsEveryFigure() {
        assertThat(LabRun.of("bench stock-scale --orders 500 --holds 200 --skus 1000" + BRIEFLY)
                        .output())
                .contains(
                        "| full ",
                        "| empty ",
                        "bytes per order, with 500 stored",
                        "reconciling 500 orders",
                        "expiring 200 holds",
                        "recounting 1,000 SKUs",
                        "trimming",
                        "purging");
    }

    @Test
    void theLedgerRunsOnH2AndItsFileIsMeasured() {
        assertThat(LabRun.of("bench ledger --workload h2,h2-file --orders 200" + BRIEFLY)
                        .output())
                .containsSubsequence("`h2`", "| ledger ", "| engine ", "| four-followers ", "| random UUIDs ");
    }

    @Test
    void aSoakPrintsItsSamples() {
        assertThat(LabRun.of("bench soak --seconds 1").output())
                .containsPattern("\\| seconds +\\| cycles \\| heap MB .*\n.*\n(\\| \\d+ .*\n){5}");
    }

    @ParameterizedTest
    @CsvSource({
        "lock --rounds 0, --rounds must be",
        "lock --seconds NaN, --seconds must be",
        "lock --warm-up 601, --warm-up must be",
        "lock --retry-millis 0, --retry-millis must be",
        "lock --long-round -1, --long-round must be",
        "lock --workload tepid, hot-fixed",
        "lock --workload own --contestant jvm-lock, none of [jvm-lock] runs on own",
        "lock --workload semaphore --contestant setnx, add one of [latchkey",
        "stock --contestant redisson, none of [redisson] runs on async",
        "stock --workload tepid, sold-out",
        "stock-scale --orders 0, --orders must be",
        "stock-scale --holds 1000001, --holds must be",
        "ledger --jdbc jdbc:mysql://127.0.0.1/shop, --jdbc must start",
        "failover --promotions 0, --promotions must be",
        "failover --workload own, sentinel",
        "overview no-such.json, Cannot read no-such.json",
        "overview pom.xml, pom.xml is not a report"
    })
    void badFlagsAreRefusedWithAReason(String arguments, String reason) {
        assertThat(LabRun.of("bench " + arguments).refusal()).contains(reason);
    }
}

package dev.latchkey.lab.bench;

import static dev.latchkey.lab.LabRun.BRIEFLY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.lab.LabRun;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Runs the benchmarks that need several servers or JVMs, at their smallest. */
@Tag("full")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MultiProcessBenchTest {
    private static CompletableFuture<LabRun> growth;
    private static CompletableFuture<LabRun> promotions;

    /** These two mostly wait for leases and failovers, so they run while the other tests do. */
    @BeforeAll
    static void startTheRunsThatWait() {
        growth = inBackground("growth --percent 1 --json");
        promotions = inBackground("failover --workload sentinel,cluster --promotions 1 --json");
    }

    @AfterAll
    static void awaitThem() {
        CompletableFuture.allOf(growth, promotions).join();
    }

    @Test
    void theLedgerRunsOnAPostgresqlThatItStarts() {
        assertThat(LabRun.of("bench ledger --workload rush" + BRIEFLY).output())
                .containsSubsequence("`rush`", "| ledger ", "| engine ", "| four-followers ");
    }

    @Test
    @Order(1)
    void everyLevelOfSafetyRunsBesideRedisson() {
        List<String> withReplica = List.of(
                "latchkey-default", "latchkey-no-wait", "latchkey-replicas", "redisson-no-wait", "redisson-replicas");

        Report report = LabRun.of("bench failover --workload alone,hot --json" + BRIEFLY)
                .json(Report.class);

        assertThat(report.workloads()).map(Report.Comparison::name).containsExactly("alone", "hot");
        assertThat(report.workloads()).allSatisfy(locks -> {
            assertThat(locks.results())
                    .map(Result::contestant)
                    .hasSize(9)
                    .startsWith("latchkey", "redisson")
                    .containsSequence(withReplica)
                    .endsWith("latchkey-redlock", "redisson-redlock");
        });
        assertThat(report.workloads().get(0).results())
                .filteredOn(result -> result.contestant().endsWith("redlock"))
                .as("a grant and a release are counted on each of five servers")
                .allMatch(result -> result.commandsRun() >= 10);
    }

    @Test
    @Order(2)
    void clientsRunInOtherJvmsAndAcrossASlowNetwork() {
        String arguments = "lock --workload hot-distant,hot-jvms --contestant latchkey --long-round 0 --json";

        assertThat(LabRun.of("bench " + arguments + BRIEFLY).json(Report.class).workloads())
                .hasSize(2)
                .allSatisfy(workload ->
                        assertThat(workload.results().get(0).p50Millis()).isPositive());
    }

    @Test
    @Order(3)
    void everyHttpContestantRunsAndAnOverloadedServiceSellsOnlyWhatItAccepts() {
        Report report =
                LabRun.of("bench http --json --overload-seconds 2" + BRIEFLY).json(Report.class);

        assertThat(report.workloads().get(0).results())
                .map(Result::contestant)
                .containsExactly("latchkey", "constant", "redisson", "latchkey-2560");
        assertThat(report.series().get(0).rows().get(2).values().subList(0, 2))
                .as("orders accepted, and orders refused, in the flood")
                .allMatch(perSecond -> perSecond > 0);
    }

    @Test
    void everyClientFollowsAPromotion() {
        List<Report.Series> topologies = promotions.join().json(Report.class).series();

        assertThat(topologies)
                .map(Report.Series::description)
                .containsExactly("Promotion to first grant, Sentinel.", "Promotion to first grant, Cluster.");
        assertThat(topologies)
                .allSatisfy(topology -> assertThat(topology.rows())
                        .map(Report.Row::label)
                        .containsExactly("latchkey", "redisson", "redisson-tuned"));
    }

    @Test
    void everyItemIsMeasuredAtTwoSizesAndEveryShardHasWork() {
        Report report = growth.join().json(Report.class);

        assertThat(report.series().get(0).rows())
                .extracting(Report.Row::label)
                .hasSize(8)
                .contains("100 leases held", "1,000 leases held", "10,000 SKUs loaded");
        assertThat(report.series().get(1).rows())
                .hasSize(3)
                .allSatisfy(shard -> assertThat(shard.values().subList(0, 2))
                        .allSatisfy(percent -> assertThat(percent).isBetween(20.0, 47.0)));
    }

    private static CompletableFuture<LabRun> inBackground(String arguments) {
        return CompletableFuture.supplyAsync(() -> LabRun.of("bench " + arguments), task -> new Thread(task).start());
    }
}

package dev.latchkey.lab.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.lab.LabRun;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ChaosCommandTest {
    private static final int MAX_RUNS = 5;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --duration 0                        | from 1s to 60m
            --duration 61m                      | from 1s to 60m
            --duration soon                     | from 1s to 60m
            --topology ring                     | quorum
            --fault flood                       | drop-reply
            --topology single --fault move-slot | Change --fault or --topology
            --history no/such/folder            | a folder that you can write to
            --without luck                      | replicas, grace, suspension
            --without grace --topology quorum   | empty-primary
            --without replicas --level replicas | Leave one out
            """)
    void badFlagsAreRefusedWithWhatToDo(String flags, String advice) {
        LabRun run = LabRun.of("chaos " + flags);

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.err()).contains(advice);
    }

    @Test
    @Tag("full")
    void aVeryShortRunKeepsEveryPromise() {
        JsonNode report = cleanRun("--topology quorum --seed 1 --duration 2s");

        assertThat(report.get("seed").asInt()).isEqualTo(1);
    }

    @Test
    void aLockWithoutFencingIsCaught() {
        String output = caught("--topology single --fault freeze-client --no-fencing", "no-stale-write: the value of");

        assertThat(output).contains("-- freeze-client: client-").doesNotContain("one-valid-lease");
    }

    @ParameterizedTest
    @Tag("full")
    @CsvSource({"single, 1", "sentinel, 2", "cluster, 1", "quorum, 2"})
    void aShortRunKeepsEveryPromise(String topology, int seed) {
        JsonNode report = cleanRun("--topology " + topology + " --seed " + seed + " --duration 10s");

        assertThat(report.get("level").asString()).isIn("default", "quorum");
    }

    @Test
    @Tag("full")
    void strictAcknowledgementLosesNothingToAStaleReplica() {
        JsonNode report = cleanRun("--topology cluster --fault promote-stale --level replicas --duration 1s");

        assertThat(report.get("level").asString()).isEqualTo("replicas(1)");
    }

    @ParameterizedTest
    @Tag("full")
    @CsvSource(textBlock = """
            replicas,   sentinel, promote-stale,     'no-lost-write: '
            grace,      single,   empty-primary,     'one-valid-lease: '
            suspension, single,   crash-to-snapshot, 'no-unit-sold-twice: '
            """)
    void aFaultBreaksARuleOnlyWithoutItsProtection(String protection, String topology, String fault, String finding) {
        String flags = "--topology " + topology + " --fault " + fault;
        cleanRun(flags + " --duration 1s");

        assertThat(caught(flags + " --without " + protection, finding))
                .contains(", without " + protection, "-- " + fault + ": Redis on port");
    }

    /** Returns the report of a run that must work through its faults and break no rule. */
    private static JsonNode cleanRun(String flags) {
        JsonNode report = LabRun.of("chaos --json " + flags).json().get(0);
        assertThat(report.get("faults")).isNotEmpty();
        assertThat(report.at("/operations/write/ok").asInt()).isPositive();
        assertThat(report.get("violations")).isEmpty();
        return report;
    }

    /** On a busy machine the offending call can time out, and then there is nothing to catch in that run. */
    private static String caught(String flags, String finding) {
        for (int seed = 1; ; seed++) {
            LabRun run = LabRun.of("chaos " + flags + " --duration 1s --seed " + seed);
            if (run.out().contains(finding) || seed == MAX_RUNS) {
                assertThat(run.out()).contains(finding, "seed " + seed);
                assertThat(run.exitCode()).isOne();
                return run.out();
            }
            assertThat(run.exitCode()).as("%s", run).isIn(0, 1);
        }
    }
}

package dev.latchkey.lab.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.latchkey.lab.Lab;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ChaosCommandTest {
    private static final int MAX_RUNS = 5;

    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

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
        chaos(flags, 2);
        assertThat(err.toString()).contains(advice);
    }

    @Test
    @Tag("full")
    void aVeryShortRunKeepsEveryPromise() {
        chaos("--topology quorum --seed 1 --duration 2s --json", 0);
        assertThat(report().get("seed").asInt()).isEqualTo(1);
        assertWorkedThroughFaults();
    }

    @Test
    void aLockWithoutFencingIsCaught() {
        assertCaught("--topology single --fault freeze-client --no-fencing", "no-stale-write: the value of");
        assertThat(out.toString()).contains("-- freeze-client: client-").doesNotContain("one-valid-lease");
    }

    @ParameterizedTest
    @Tag("full")
    @CsvSource({"single, 1", "sentinel, 2", "cluster, 1", "quorum, 2"})
    void aShortRunKeepsEveryPromise(String topology, int seed) {
        chaos("--topology " + topology + " --seed " + seed + " --duration 10s --json", 0);
        assertWorkedThroughFaults();
        assertThat(report().get("level").asString()).isIn("default", "quorum");
    }

    @Test
    @Tag("full")
    void strictAcknowledgementLosesNothingToAStaleReplica() {
        chaos("--topology cluster --fault promote-stale --level replicas --duration 1s --json", 0);
        assertThat(report().get("level").asString()).isEqualTo("replicas(1)");
        assertWorkedThroughFaults();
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
        chaos(flags + " --duration 1s --json", 0);
        assertWorkedThroughFaults();
        assertCaught(flags + " --without " + protection, finding);
        assertThat(out.toString()).contains(", without " + protection, "-- " + fault + ": Redis on port");
    }

    private void assertWorkedThroughFaults() {
        JsonNode report = report();
        assertThat(report.get("faults")).isNotEmpty();
        assertThat(report.at("/operations/write/ok").asInt()).isPositive();
        assertThat(report.get("violations")).isEmpty();
    }

    /** On a busy machine the offending call can time out, and then there is nothing to catch in that run. */
    private void assertCaught(String flags, String finding) {
        for (int seed = 1; seed <= MAX_RUNS; seed++) {
            int exitCode = chaos(flags + " --duration 1s --seed " + seed);
            if (out.toString().contains(finding)) {
                assertThat(exitCode).isEqualTo(1);
                assertThat(out.toString()).contains("seed " + seed);
                return;
            }
            assertThat(exitCode).as("%s%n%s", err, out).isIn(0, 1);
        }
        fail("No run reported '%s':%n%s", finding, out);
    }

    private void chaos(String flags, int exitCode) {
        assertThat(chaos(flags)).as("%s%n%s", err, out).isEqualTo(exitCode);
    }

    private int chaos(String flags) {
        return Lab.commandLine()
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(("chaos " + flags).split(" "));
    }

    private JsonNode report() {
        return JsonMapper.shared().readTree(out.toString()).get(0);
    }
}

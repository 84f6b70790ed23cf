package dev.latchkey.lab.bench;

import static dev.latchkey.lab.bench.HarnessTest.steady;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.lab.LabRun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.json.JsonMapper;

class OverviewTest {
    @TempDir
    Path folder;

    @Test
    void eachRowHasRedissonTheFastestOtherPeerAndTheCeiling() throws IOException {
        Path locks = save(
                "lock",
                "hot",
                steady("latchkey", 900),
                steady("redisson", 100),
                steady("spring-spin", 300),
                steady("setnx", 1200),
                steady("jvm-lock", 1800));
        Path chart = folder.resolve("chart.svg");

        assertThat(overview(locks + " --chart " + chart))
                .contains("| 64 threads on one lock (`hot`) | 900 | 9.0 (9.0–9.0) | 0.75 (0.75–0.75) SET NX"
                        + " | 0.50 (0.50–0.50) an in-JVM lock |");
        assertThat(chart).content().containsSubsequence("64 threads", "ahead", "Redisson", "behind", "SET NX");
    }

    @Test
    void aSaleWithAReplicaIsComparedOnlyWithTheSameWithout() throws IOException {
        Path stock =
                save("stock", "async", steady("latchkey", 200), steady("latchkey-replica", 120), steady("bare", 100));

        assertThat(overview(stock.toString()))
                .contains("| 512 in flight, with a replica (`async`) | 120 | | | 0.60 (0.60–0.60) the plain case |");
    }

    @Test
    void aWorkloadOfTheSameNameFromAnotherCommandIsLeftToTheDetails() throws IOException {
        Path failover = save("failover", "hot", steady("latchkey", 900));

        assertThat(overview(failover + " --details"))
                .doesNotContain("64 threads")
                .containsSubsequence("## latchkey bench failover", "| latchkey | 900 |");
    }

    @Test
    void aChartThatCannotBeWrittenIsRefused() throws IOException {
        Path locks = save("lock", "hot", steady("latchkey", 900));

        assertThat(LabRun.of("bench overview " + locks + " --chart no/such/folder.svg")
                        .refusal())
                .contains("--chart must name");
    }

    @Test
    void otherJsonIsRefused() throws IOException {
        Path other = Files.writeString(folder.resolve("other.json"), "{}");

        assertThat(LabRun.of("bench overview " + other).refusal()).contains("is not a report");
    }

    private static String overview(String arguments) {
        return LabRun.of("bench overview " + arguments).output().replaceAll(" +", " ");
    }

    private Path save(String command, String workload, Result... results) throws IOException {
        var setup = new Report.Setup(2, "Linux", "17", "7", 0, 6, 1);
        var report =
                new Report(command, setup, List.of(new Report.Comparison(workload, "", List.of(results))), List.of());
        return Files.writeString(
                folder.resolve(command + ".json"), JsonMapper.shared().writeValueAsString(report));
    }
}

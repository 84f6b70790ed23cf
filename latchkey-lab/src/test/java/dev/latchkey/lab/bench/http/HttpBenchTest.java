package dev.latchkey.lab.bench.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.lab.bench.BenchRun;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.Result;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("full")
class HttpBenchTest {
    @Test
    void everyContestantRunsAndAnOverloadedServiceSellsOnlyWhatItAccepts() throws Exception {
        Report report = BenchRun.of("http --json --warm-up 1 --rounds 1 --seconds 0.2 --overload-seconds 2")
                .report();

        assertThat(report.workloads().get(0).results())
                .map(Result::contestant)
                .containsExactly("latchkey", "constant", "redisson");
        assertThat(report.targets()).hasSize(2);
        assertThat(report.series().get(0).rows().get(2).values().subList(0, 2))
                .as("orders accepted, and orders refused, in the flood")
                .allMatch(perSecond -> perSecond > 0);
    }
}

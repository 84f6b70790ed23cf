package dev.latchkey.lab.bench.growth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.lab.bench.BenchRun;
import dev.latchkey.lab.bench.Report;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class GrowthBenchTest {
    @Test
    @Tag("full")
    void everyItemIsMeasuredAtTwoSizesAndEveryShardHasWork() throws Exception {
        Report report = BenchRun.of("growth --percent 1 --json").report();

        assertThat(report.series().get(0).rows())
                .extracting(Report.Row::label)
                .hasSize(8)
                .contains("100 leases held", "1,000 leases held", "10,000 SKUs loaded");
        assertThat(report.series().get(1).rows())
                .hasSize(3)
                .allSatisfy(shard -> assertThat(shard.values().subList(0, 2))
                        .allSatisfy(percent -> assertThat(percent).isBetween(20.0, 47.0)));
    }

    @Test
    void aSoakPrintsItsSamples() {
        assertThat(BenchRun.of("soak --seconds 1").output())
                .containsPattern("\\| seconds +\\| cycles \\| heap MB .*\n.*\n(\\| \\d+ .*\n){5}");
    }
}

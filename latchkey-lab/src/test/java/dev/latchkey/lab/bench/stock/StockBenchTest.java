package dev.latchkey.lab.bench.stock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.lab.bench.BenchRun;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Plan;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.Workload;
import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StockBenchTest {
    private static final String BRIEFLY = " --warm-up 0 --rounds 1 --seconds 0.05";

    @Test
    void everyWorkloadRunsAndEveryTargetIsJudged() throws Exception {
        Report report = BenchRun.of("stock --json" + BRIEFLY).report();

        assertThat(report.workloads().stream().flatMap(table -> table.results().stream()))
                .map(result -> result.workload() + " " + result.contestant())
                .containsExactly(
                        "blocking latchkey",
                        "blocking bare",
                        "blocking redisson",
                        "async latchkey",
                        "async bare",
                        "sold-out latchkey",
                        "sold-out bare",
                        "alone latchkey",
                        "alone bare");
        assertThat(report.targets()).hasSize(10);
    }

    @Test
    void aLargeSaleReportsEveryFigure() {
        assertThat(BenchRun.of("stock-scale --orders 2000 --holds 1000" + BRIEFLY)
                        .output())
                .contains(
                        "ops/s over that of empty",
                        "bytes per order, with 2,000 stored",
                        "reconciling 2,000 orders",
                        "expiring 1,000 holds",
                        "purging");
    }

    @Test
    void sellingMoreThanTheStockFailsTheBenchmark() {
        assertFails(StockWorkload.SOLD_OUT, url -> new BareTill(url, Till.PLENTY), "expected 100 accepted orders");
    }

    @Test
    void lostUpdatesFailTheBenchmark() {
        assertFails(StockWorkload.BLOCKING, url -> new UnlockedTill(new StockKey(url, Till.PLENTY)), "units sold");
    }

    @Test
    void anAsynchronousOrderThatThrowsFailsTheBenchmark() {
        assertFails(
                StockWorkload.ASYNC,
                url -> {
                    BareTill till = new BareTill(url, Till.PLENTY);
                    try (StockKey other = new StockKey(url, 0)) {
                        other.connection.sync().scriptFlush();
                    }
                    return till;
                },
                "NOSCRIPT");
    }

    @ParameterizedTest
    @CsvSource({
        "stock --contestant redisson, only on blocking",
        "stock --workload tepid, sold-out",
        "stock-scale --orders 0, --orders must be",
        "stock-scale --holds 1000001, --holds must be"
    })
    void badFlagsAreRefusedWithAReason(String arguments, String reason) {
        assertThat(BenchRun.of(arguments).refusal()).contains(reason);
    }

    private static void assertFails(StockWorkload workload, Function<String, Till> open, String reason) {
        try (LocalRedis redis = LocalRedis.start()) {
            var entry = new Workload.Entry("wrong", () -> new StockTrial(workload, open.apply(redis.url())));
            Harness untilItFails =
                    new Harness(redis.url(), new Plan(Duration.ZERO, 100, Duration.ofMillis(100)), line -> {});

            assertThatThrownBy(() -> untilItFails.run(List.of(new Workload("job", "", List.of(entry))), List.of()))
                    .isInstanceOf(BenchmarkFailure.class)
                    .hasMessageContaining(reason);
        }
    }

    private record UnlockedTill(StockKey stock) implements Till {
        @Override
        public boolean buy() {
            stock.set(stock.left() - 1);
            return true;
        }

        @Override
        public long sold() {
            return stock.sold();
        }

        @Override
        public void close() {
            stock.close();
        }
    }
}

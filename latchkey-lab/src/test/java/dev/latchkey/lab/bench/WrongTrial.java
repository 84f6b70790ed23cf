package dev.latchkey.lab.bench;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Runs a trial that should fail the benchmark. */
public final class WrongTrial {
    private WrongTrial() {}

    /** A race may need many rounds to show, so this allows many, and stops at the first failure. */
    public static void assertFails(Function<LocalRedis, Trial> connect, String reason) {
        try (LocalRedis redis = LocalRedis.start()) {
            Workload job = new Workload("job", "", Map.of("wrong", () -> connect.apply(redis)));
            Harness harness = new Harness(Duration.ZERO, 200, Duration.ofMillis(50), line -> {});

            assertThatThrownBy(() -> harness.run(List.of(redis), List.of(job)))
                    .isInstanceOf(BenchmarkFailure.class)
                    .hasMessageContainingAll("wrong on job", reason);
        }
    }
}

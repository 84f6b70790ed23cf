package dev.latchkey.spring.observe;

import static dev.latchkey.spring.StarterFixture.PATIENCE;
import static dev.latchkey.spring.StarterFixture.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class CachedGaugeTest {
    @Test
    void readsNeitherWaitForNorRepeatAMeasurementThatHangs() {
        CompletableFuture<Integer> answer = new CompletableFuture<>();
        AtomicInteger asked = new AtomicInteger();
        CachedGauge<Integer> gauge = new CachedGauge<>(() -> {
            asked.incrementAndGet();
            return answer.join();
        });

        assertTimeoutPreemptively(PATIENCE, () -> {
            for (int read = 0; read < 1_000; read++) {
                assertThat(gauge.read()).isEmpty();
            }
        });
        until(() -> asked.get() > 0);
        assertThat(asked).hasValue(1);

        answer.complete(7);
        until(() -> gauge.read().equals(Optional.of(7)));
    }
}

package dev.latchkey.internal.redis.deployment;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.internal.redis.ServerInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The times that decide whether a live client can speak within the grace. */
class GraceTimingTest {
    @ParameterizedTest
    @CsvSource({"0, 2500", "1, 2500", "2, 1500", "3, 1500", "4, 0"})
    void aYoungServerGivesAHolderTimeToDialAgain(int uptimeSeconds, long graceMillis) {
        assertThat(GraceAgreement.millisWithoutMarker(ServerInfo.parse("uptime_in_seconds:" + uptimeSeconds), false))
                .isEqualTo(graceMillis);
    }

    @Test
    void oneSlowAnswerDoesNotStretchADialButASlowNetworkDoes() {
        RoundTrip roundTrip = new RoundTrip();
        roundTrip.sample(ofMillis(1).toNanos());

        roundTrip.sample(ofSeconds(1).toNanos());
        assertThat(roundTrip.dialNanos()).isLessThan(ofMillis(250).toNanos());

        for (int beat = 0; beat < 8; beat++) {
            roundTrip.sample(ofMillis(100).toNanos());
        }
        assertThat(roundTrip.dialNanos()).isEqualTo(ofMillis(800).toNanos());
    }
}

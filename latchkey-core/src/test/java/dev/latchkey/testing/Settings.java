package dev.latchkey.testing;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import dev.latchkey.Latchkey;
import java.time.Duration;
import java.util.Optional;

/** The client options that tests vary, in a form that every topology can apply to its own builder. */
public record Settings(Duration lease, Duration timeout, Optional<Duration> maxHold) {
    /** A lease that no test outlasts, so that a lock that comes free was released and did not merely expire. */
    public static final Settings DEFAULTS = new Settings(ofMinutes(2), ofSeconds(10), Optional.empty());

    public Settings withLease(Duration lease) {
        return new Settings(lease, timeout, maxHold);
    }

    public Settings withTimeout(Duration timeout) {
        return new Settings(lease, timeout, maxHold);
    }

    public Settings withMaxHold(Duration maxHold) {
        return new Settings(lease, timeout, Optional.of(maxHold));
    }

    public Latchkey connect(Latchkey.Builder builder) {
        maxHold.ifPresent(builder::maxHold);
        return builder.lease(lease).timeout(timeout).shutdownWait(Duration.ZERO).connect();
    }
}

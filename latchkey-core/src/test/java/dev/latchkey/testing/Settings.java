package dev.latchkey.testing;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import dev.latchkey.Latchkey;
import java.time.Duration;
import java.util.Optional;

/** The client options that tests vary, in a form that every topology can apply to its own builder. */
public record Settings(
        Duration lease, Duration timeout, Optional<Duration> maxHold, Duration shutdownWait, boolean allowEviction) {
    /**
     * A lease that no test outlasts, so that a lock that comes free was released and did not merely expire, and no wait for
     * the leases that a test leaves open.
     */
    public static final Settings DEFAULTS =
            new Settings(ofMinutes(2), ofSeconds(10), Optional.empty(), Duration.ZERO, false);

    public Settings withLease(Duration lease) {
        return new Settings(lease, timeout, maxHold, shutdownWait, allowEviction);
    }

    public Settings withTimeout(Duration timeout) {
        return new Settings(lease, timeout, maxHold, shutdownWait, allowEviction);
    }

    public Settings withMaxHold(Duration maxHold) {
        return new Settings(lease, timeout, Optional.of(maxHold), shutdownWait, allowEviction);
    }

    public Settings withShutdownWait(Duration shutdownWait) {
        return new Settings(lease, timeout, maxHold, shutdownWait, allowEviction);
    }

    public Settings allowingEviction() {
        return new Settings(lease, timeout, maxHold, shutdownWait, true);
    }

    public Latchkey connect(Latchkey.Builder builder) {
        maxHold.ifPresent(builder::maxHold);
        if (allowEviction) {
            builder.allowEviction(true);
        }
        return builder.lease(lease).timeout(timeout).shutdownWait(shutdownWait).connect();
    }
}

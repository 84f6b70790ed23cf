package dev.latchkey.internal.lease;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/** The kind of lease that a caller asks for: how long its key lives, and whether it is renewed. */
public record LeaseTerms(long leaseMillis, boolean renewed) {
    private static final long FIXED_DRIFT_NANOS = MILLISECONDS.toNanos(2);

    /** Returns how long the key lives after it is written. */
    public long leaseNanos() {
        return MILLISECONDS.toNanos(leaseMillis);
    }

    /** Returns how long the key surely lives after a command is sent: the lease, less 1% and 2 ms for clock drift. */
    long validityNanos() {
        return leaseNanos() - leaseNanos() / 100 - FIXED_DRIFT_NANOS;
    }
}

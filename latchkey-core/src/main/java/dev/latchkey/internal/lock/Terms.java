package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.input.Require;
import java.time.Duration;

/** The kind of lease that a waiter asks for. */
record Terms(long leaseMillis, boolean renewed) {
    private static final long FIXED_DRIFT_NANOS = MILLISECONDS.toNanos(2);

    static Terms renewed(Duration lease) {
        return new Terms(lease.toMillis(), true);
    }

    static Terms fixed(Duration lease) {
        Require.between("A fixed lease", lease, LockSettings.SHORTEST, LockSettings.LONGEST);
        return new Terms(lease.toMillis(), false);
    }

    long leaseNanos() {
        return MILLISECONDS.toNanos(leaseMillis);
    }

    /** Returns how long the key surely lives after a command is sent: the lease, less 1% and 2 ms for clock drift. */
    long validityNanos() {
        return leaseNanos() - leaseNanos() / 100 - FIXED_DRIFT_NANOS;
    }
}

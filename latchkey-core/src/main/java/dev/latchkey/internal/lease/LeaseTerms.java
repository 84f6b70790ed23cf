package dev.latchkey.internal.lease;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.input.Require;
import dev.latchkey.lock.LeaseKind;
import java.time.Duration;

/** The lease that a caller asks for: how long it lasts, whether it is renewed, its mode, and its minimum hold or 0. */
public record LeaseTerms(long leaseMillis, boolean renewed, Mode mode, long minimumHoldMillis) {
    private static final long FIXED_DRIFT_NANOS = MILLISECONDS.toNanos(2);
    private static final Duration LONGEST_MINIMUM_HOLD = Duration.ofDays(30);

    /** Returns these terms in another mode. */
    public LeaseTerms withMode(Mode other) {
        return new LeaseTerms(leaseMillis, renewed, other, minimumHoldMillis);
    }

    /** Returns these terms with a minimum hold, or refuses one that is out of range. */
    public LeaseTerms withMinimumHold(Duration minimum) {
        Require.between("A minimum hold", minimum, Duration.ZERO, LONGEST_MINIMUM_HOLD);
        return new LeaseTerms(leaseMillis, renewed, mode, roundedUpMillis(minimum.toNanos()));
    }

    /** Returns the kind of its mode. */
    public LeaseKind kind() {
        return mode.kind();
    }

    /** Returns for how long a claim writes the key. It covers the minimum hold, in case the holder is killed. */
    public long keyMillis() {
        return Math.max(leaseMillis, minimumHoldMillis);
    }

    /** Returns the length of the lease. */
    public long leaseNanos() {
        return MILLISECONDS.toNanos(leaseMillis);
    }

    /** Returns how long the key surely lives after a command is sent: the lease, less 1% and 2 ms for clock drift. */
    long validityNanos() {
        return validityNanos(leaseMillis);
    }

    /** As {@link #validityNanos()}, for a key that is written for this long. */
    public static long validityNanos(long millis) {
        long nanos = MILLISECONDS.toNanos(millis);
        return nanos - nanos / 100 - FIXED_DRIFT_NANOS;
    }

    static long roundedUpMillis(long nanos) {
        return -Math.floorDiv(-nanos, MILLISECONDS.toNanos(1));
    }
}

package dev.latchkey.internal.redis.deployment;

import dev.latchkey.internal.redis.GracePeriod;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Estimates the network's round trip, so that a {@link PrimaryMonitor} can tell a slow dial from a stuck one. The estimate falls at
 * once and at most doubles with each sample: a single slow answer must not make a client wait out a {@link GracePeriod} on a
 * dead server.
 */
final class RoundTrip {
    private static final int PER_DIAL = 8;

    private final AtomicLong nanos = new AtomicLong();

    /** Takes the time of a command that was answered. */
    void sample(long sampleNanos) {
        nanos.updateAndGet(last -> last == 0 ? sampleNanos : Math.min(sampleNanos, 2 * last));
    }

    /** Returns how long a dial to a server that answers may take. */
    long dialNanos() {
        return PER_DIAL * nanos.get();
    }
}

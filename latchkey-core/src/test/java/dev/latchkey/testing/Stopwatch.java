package dev.latchkey.testing;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Measures time, and knows for how much of it this JVM stood still.
 *
 * <p>One thread reads the clock every few milliseconds, and counts each long gap between two readings as a stall. A test
 * checks a lower bound against {@link #elapsed()} and an upper bound against {@link #running()}, so a stall breaks neither.
 */
public final class Stopwatch {
    private static final long TICK_NANOS = MILLISECONDS.toNanos(20);
    private static final long SHORTEST_STALL_NANOS = MILLISECONDS.toNanos(200);

    private static long lastReadingNanos = System.nanoTime();
    private static long stalledNanos;

    static {
        Thread ticker = new Thread(Stopwatch::tickForever, "test-stopwatch");
        ticker.setDaemon(true);
        ticker.start();
    }

    private final Reading start = read();

    private record Reading(long nanos, long stalledNanos) {}

    public Duration elapsed() {
        return Duration.ofNanos(read().nanos() - start.nanos());
    }

    public Duration stalled() {
        return Duration.ofNanos(read().stalledNanos() - start.stalledNanos());
    }

    /** The time that has elapsed, less the stalls. */
    public Duration running() {
        Reading now = read();
        return Duration.ofNanos(now.nanos() - start.nanos()).minusNanos(now.stalledNanos() - start.stalledNanos());
    }

    /** Whichever thread reads first after a stall counts it, so no caller sees the gap without the stall. */
    private static synchronized Reading read() {
        long now = System.nanoTime();
        if (now - lastReadingNanos >= SHORTEST_STALL_NANOS) {
            stalledNanos += now - lastReadingNanos;
        }
        lastReadingNanos = now;
        return new Reading(now, stalledNanos);
    }

    private static void tickForever() {
        while (true) {
            LockSupport.parkNanos(TICK_NANOS);
            var unused = read();
        }
    }
}

package dev.latchkey.internal.lock;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** What every way of waiting does with its arguments first. */
final class Waits {
    /** Stands for any longer wait, and leaves room to add times without overflow. */
    static final long FOREVER_NANOS = TimeUnit.DAYS.toNanos(100 * 365);

    private Waits() {}

    static long nanos(Duration wait) {
        return clamp(TimeUnit.NANOSECONDS.convert(Objects.requireNonNull(wait, "The wait is null.")));
    }

    static long clamp(long waitNanos) {
        return Math.max(0, Math.min(waitNanos, FOREVER_NANOS));
    }

    static void checkInterrupt() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException("Interrupted before waiting for a lock.");
        }
    }
}

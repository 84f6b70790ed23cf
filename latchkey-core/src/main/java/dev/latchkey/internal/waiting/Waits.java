package dev.latchkey.internal.waiting;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** Checks the arguments of a wait. */
public final class Waits {
    /** Stands for any longer wait, and leaves room to add times without overflow. */
    public static final long FOREVER_NANOS = TimeUnit.DAYS.toNanos(100 * 365);

    private Waits() {}

    /** As {@link #clamp}, for a user's duration. */
    public static long nanos(Duration wait) {
        return clamp(TimeUnit.NANOSECONDS.convert(Objects.requireNonNull(wait, "The wait is null.")));
    }

    /** Returns the nearest wait from zero to {@link #FOREVER_NANOS}. */
    public static long clamp(long waitNanos) {
        return Math.max(0, Math.min(waitNanos, FOREVER_NANOS));
    }

    /** Throws if this thread has been interrupted, and clears the interrupt. */
    public static void checkInterrupt() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException("Interrupted before waiting for a lock.");
        }
    }
}

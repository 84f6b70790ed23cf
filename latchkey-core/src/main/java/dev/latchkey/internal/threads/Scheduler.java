package dev.latchkey.internal.threads;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * A client's monotonic clock and its timer. Tasks run one at a time, must not block, and are never users' code.
 * {@link TimerThread} is the real one, and tests pass in virtual time.
 */
public interface Scheduler {
    /** A time that never comes. */
    long NEVER = Long.MAX_VALUE;

    /** A task that has yet to run. */
    interface Alarm {
        /** Drops the task, unless it has started. */
        void cancel();
    }

    /** Returns the time since this scheduler was made. It starts at zero, so times compare with plain operators. */
    long nowNanos();

    /** Runs the task once this much time has passed, unless the client is closed by then. */
    Alarm after(long delayNanos, Runnable task);

    /** As {@link CompletableFuture#orTimeout}, by this clock. It holds even if the client is closed meanwhile. */
    <T> CompletableFuture<T> orTimeout(CompletableFuture<T> future, Duration timeout);
}

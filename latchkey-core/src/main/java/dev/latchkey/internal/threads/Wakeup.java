package dev.latchkey.internal.threads;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Ends one thread's rest, or its next one if it is at work. Unlike a {@link Signal}, it can be used again. */
public final class Wakeup {
    private final Semaphore calls = new Semaphore(0);

    /** Never blocks. */
    public void wake() {
        if (calls.availablePermits() == 0) {
            calls.release();
        }
    }

    /** Rests until woken or the time is up. An interrupt does not end the rest, and is cleared. */
    public void await(long millis) {
        long startNanos = System.nanoTime();
        while (true) {
            try {
                long leftNanos = TimeUnit.MILLISECONDS.toNanos(millis) - (System.nanoTime() - startNanos);
                var unused = calls.tryAcquire(leftNanos, TimeUnit.NANOSECONDS);
                return;
            } catch (InterruptedException e) {
                // The thread is Latchkey's own, so this came from a handler or a driver, and means nothing to it.
            }
        }
    }
}

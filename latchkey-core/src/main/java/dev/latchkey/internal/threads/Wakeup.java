package dev.latchkey.internal.threads;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Ends one thread's sleep, or its next one if it is awake. Unlike a {@link Signal}, it can be used again. */
public final class Wakeup {
    private final Semaphore calls = new Semaphore(0);

    /** Never blocks. */
    public void wake() {
        if (calls.availablePermits() == 0) {
            calls.release();
        }
    }

    /** Sleeps until woken or the time is up. An interrupt does not end the sleep, and is cleared. */
    public void await(long millis) {
        long startNanos = System.nanoTime();
        while (true) {
            try {
                long leftNanos = TimeUnit.MILLISECONDS.toNanos(millis) - (System.nanoTime() - startNanos);
                var unused = calls.tryAcquire(leftNanos, TimeUnit.NANOSECONDS);
                return;
            } catch (InterruptedException e) {
                // The thread is Latchkey's own, so a handler or a driver left this interrupt behind. It is no request
                // to stop.
            }
        }
    }
}

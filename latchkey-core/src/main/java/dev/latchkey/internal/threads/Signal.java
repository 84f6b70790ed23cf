package dev.latchkey.internal.threads;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Something that happens once, and that threads can wait for without being cut short by an interrupt. */
public final class Signal {
    private final CountDownLatch latch = new CountDownLatch(1);

    /** Ends all waits, now and later. */
    public void raise() {
        latch.countDown();
    }

    /** Returns whether it has been raised. */
    public boolean isRaised() {
        return latch.getCount() == 0;
    }

    /** Waits until it is raised or the time is up. An interrupt stays set. */
    public void await(long millis) {
        long endNanos = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        boolean interrupted = false;
        while (true) {
            try {
                var unused = latch.await(endNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
                break;
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}

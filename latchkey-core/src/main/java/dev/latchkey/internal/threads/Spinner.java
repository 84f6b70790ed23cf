package dev.latchkey.internal.threads;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Lets a thread that expects a result within microseconds stay awake for it. Waking a parked thread on an idle core can
 * cost as much as a round trip to a nearby Redis.
 *
 * <p>The cost is bounded three ways. A spin is short and yields its core to any thread that has work. One thread spins at
 * a time. And each spin that fails doubles the number of waits that then park at once, so with a distant Redis almost none
 * spin. The counts race, which at worst costs a spin.
 */
public final class Spinner {
    private static final long SPIN_NANOS = MICROSECONDS.toNanos(250);
    private static final int MAX_SKIPS = 256;

    private static final boolean HAS_SPARE_CORE = Runtime.getRuntime().availableProcessors() > 1;

    private final AtomicBoolean spinning = new AtomicBoolean();
    private int penalty;
    private int skipsLeft;

    /** Waits for the future, as {@link CompletableFuture#join} does. */
    public <T> T join(CompletableFuture<T> future) {
        spinFor(future);
        return future.join();
    }

    /** Returns when the future is done or it is time to park. */
    public void spinFor(Future<?> future) {
        if (!HAS_SPARE_CORE || future.isDone() || spinning.get()) {
            return;
        }
        if (skipsLeft > 0) {
            skipsLeft--;
            return;
        }
        spinning.set(true);
        long startNanos = System.nanoTime();
        boolean inTime = true;
        while (inTime && !future.isDone()) {
            yieldCore();
            inTime = System.nanoTime() - startNanos < SPIN_NANOS;
        }
        spinning.set(false);
        penalty = inTime ? penalty / 2 : Math.min(MAX_SKIPS, 2 * penalty + 1);
        skipsLeft = inTime ? 0 : penalty / 2;
    }

    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on it.
    private static void yieldCore() {
        Thread.yield();
    }
}

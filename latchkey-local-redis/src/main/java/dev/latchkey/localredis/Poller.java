package dev.latchkey.localredis;

import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.function.Supplier;

/**
 * Retries a step until it stops throwing or the limit has passed. A step says what is still wrong with {@link #check}.
 */
record Poller(Duration limit) {
    private static final int PAUSE_MILLIS = 100;

    static void check(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalStateException(otherwise);
        }
    }

    void until(String goal, Runnable step) {
        var unused = get(goal, () -> {
            step.run();
            return true;
        });
    }

    <T> T get(String goal, Supplier<T> step) {
        long startNanos = System.nanoTime();
        while (true) {
            try {
                return step.get();
            } catch (IllegalStateException | UncheckedIOException e) {
                if (System.nanoTime() - startNanos > limit.toNanos()
                        || Thread.currentThread().isInterrupted()) {
                    throw new IllegalStateException("Gave up waiting for " + goal + ": " + e.getMessage(), e);
                }
            }
            try {
                Thread.sleep(PAUSE_MILLIS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }
}

package dev.latchkey.lab.bench;

import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/** One source of load. */
@FunctionalInterface
public interface Worker {
    /**
     * Starts operations while the meter is running, and returns once all of them have completed. It may keep many in
     * flight and report them from other threads.
     */
    void run(Meter meter) throws InterruptedException;

    /** Returns a worker that calls a blocking operation again and again, and once even if it woke too late. */
    static Worker repeating(Runnable operation) {
        return meter -> {
            do {
                long startNanos = System.nanoTime();
                operation.run();
                meter.completed(startNanos);
            } while (meter.running());
        };
    }

    /** Returns a worker that keeps this many asynchronous operations in flight. */
    static Worker overlapping(int inFlight, Supplier<? extends CompletionStage<?>> operation) {
        return meter -> Load.overlap(inFlight, unused -> meter.running(), unused -> {
            long startNanos = System.nanoTime();
            return operation.get().thenRun(() -> meter.completed(startNanos));
        });
    }
}

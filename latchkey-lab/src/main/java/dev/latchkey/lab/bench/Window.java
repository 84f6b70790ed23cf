package dev.latchkey.lab.bench;

import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Bounds the asynchronous operations that one thread has in flight, and brings their failures back to it. */
public final class Window {
    private final int size;
    private final Semaphore room;
    private volatile @Nullable Throwable failure;

    public Window(int size) {
        this.size = size;
        this.room = new Semaphore(size);
    }

    /** Waits for room, then starts the operation. */
    public void start(Supplier<? extends CompletionStage<?>> operation) throws InterruptedException {
        room.acquire();
        throwIfFailed();
        var unused = operation.get().whenComplete((result, thrown) -> {
            if (thrown != null) {
                failure = thrown;
            }
            room.release();
        });
    }

    /** Waits until every operation has ended. */
    public void drain() throws InterruptedException {
        room.acquire(size);
        room.release(size);
        throwIfFailed();
    }

    private void throwIfFailed() {
        Throwable thrown = failure;
        if (thrown != null) {
            throw new BenchmarkFailure("an asynchronous operation failed with " + thrown, thrown);
        }
    }
}

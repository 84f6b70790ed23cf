package dev.latchkey.lab.bench.failover;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.lock.LockClient;
import dev.latchkey.lab.bench.lock.LockClient.Mutex;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/**
 * Asks one client for locks as a server's requests would: each on its own thread, whether or not earlier ones hang. Each
 * lock has a new name, so none is held.
 */
final class LockProbe implements AutoCloseable {
    /** Puts every lock in one slot of a cluster. */
    static final String HASH_TAG = "{promotion}";

    final String name;

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final CompletableFuture<Long> firstGrantNanos = new CompletableFuture<>();
    private final LockClient client;
    private volatile @Nullable RuntimeException lastFailure;

    LockProbe(String name, LockClient client) {
        this.name = name;
        this.client = client;
    }

    void warmUp() {
        newMutex().runLocked(() -> {});
    }

    /** Starts one more attempt, unless one has succeeded. */
    void attempt() {
        if (!isGranted()) {
            threads.execute(() -> {
                try {
                    newMutex().runLocked(() -> firstGrantNanos.complete(System.nanoTime()));
                } catch (RuntimeException e) {
                    lastFailure = e;
                }
            });
        }
    }

    boolean isGranted() {
        return firstGrantNanos.isDone();
    }

    Duration firstGrantSince(long startNanos) {
        if (!isGranted()) {
            throw new BenchmarkFailure(
                    name + " granted no lock after the promotion. Its last error was " + lastFailure);
        }
        return Duration.ofNanos(firstGrantNanos.join() - startNanos);
    }

    private Mutex newMutex() {
        return client.usual().apply(HASH_TAG + UUID.randomUUID());
    }

    @Override
    public void close() {
        threads.shutdownNow();
        client.shutdown().run();
    }
}

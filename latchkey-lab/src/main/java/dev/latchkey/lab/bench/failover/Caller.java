package dev.latchkey.lab.bench.failover;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.lock.LockClient;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/**
 * Asks one client for locks as a server's requests would: each on its own thread, whether or not earlier ones hang. Each
 * lock has a new name, so none is held.
 */
final class Caller implements AutoCloseable {
    /** Puts every lock in one slot of a cluster. */
    static final String HASH_TAG = "{promotion}";

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final CompletableFuture<Long> firstGrantNanos = new CompletableFuture<>();
    private final LockClient client;
    private volatile @Nullable RuntimeException lastFailure;

    Caller(LockClient client) {
        this.client = client;
    }

    void warmUp() {
        LockClient.Mutex mutex = newMutex();
        mutex.lock().run();
        mutex.unlock().run();
    }

    /** Starts one more attempt, unless one has succeeded. */
    void attempt() {
        if (!isGranted()) {
            threads.execute(() -> {
                try {
                    LockClient.Mutex mutex = newMutex();
                    mutex.lock().run();
                    firstGrantNanos.complete(System.nanoTime());
                    mutex.unlock().run();
                } catch (RuntimeException e) {
                    lastFailure = e;
                }
            });
        }
    }

    boolean isGranted() {
        return firstGrantNanos.isDone();
    }

    long firstGrantNanos(String who) {
        if (!isGranted()) {
            throw new BenchmarkFailure(who + " granted no lock after the promotion. Its last error was " + lastFailure);
        }
        return firstGrantNanos.join();
    }

    private LockClient.Mutex newMutex() {
        return client.mutex(HASH_TAG + UUID.randomUUID());
    }

    @Override
    public void close() {
        threads.shutdownNow();
        client.close();
    }
}

package dev.latchkey.lock;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Several locks that are taken all or none, within one wait. Every client takes them in the order of their names, so
 * multi-locks cannot deadlock with each other. While it waits for one it holds those before it, and a wait that ends
 * without all of them frees those. Safe for many threads, and not reentrant.
 *
 * <p>Each method behaves as its namesake in {@link DistributedLock}. If a lock is lost while a later one is awaited, the
 * attempt starts over, or throws {@link LeaseLostException} when no time is left. Each lock costs a round trip, and
 * those made after the wait has run out share the timeout of one call.
 */
public interface MultiLock {
    /** Waits for all the locks, or throws {@link LockTimeoutException} naming the one that was not free. */
    MultiLease acquire(Duration wait) throws InterruptedException;

    /** Takes all the locks if each is free and has nobody waiting. */
    Optional<MultiLease> tryAcquire();

    /** As {@link #acquire}, but returns empty when the wait ends. */
    Optional<MultiLease> tryAcquire(Duration wait) throws InterruptedException;

    /** As {@link #acquire}, but waiting takes no thread. Cancelling the returned future frees what it has taken. */
    CompletableFuture<MultiLease> acquireAsync(Duration wait);

    /** Returns the same locks with leases that are not renewed. Each counts from when its own lock was taken. */
    MultiLock withFixedLease(Duration lease);
}

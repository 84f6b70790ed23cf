package dev.latchkey.lock;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A lease on a {@link DistributedLock} that belongs to whoever knows its id, and to no client. One process may acquire it,
 * a second renew it and a third release it, as the instances of the HTTP service do. Nothing renews it by itself. Safe for
 * many threads.
 *
 * <p>Every call is safe to repeat, on any client. An id serves one grant, so make up a new one for each acquisition.
 *
 * <p>The clients that have granted or renewed it put its key back after a restart or a failover, as a holder would.
 */
public interface DetachedLease {
    /** What one acquisition or renewal has promised. */
    interface Grant {
        /** As {@link Lease#token()}. Repeats and renewals give the same. */
        long token();

        /** Returns how much of the promised time is left, without calling Redis. It knows of no later call. */
        Duration timeLeft();
    }

    /**
     * Takes the lock if it is free and nobody is waiting for it. If this id holds it already, that grant is returned as
     * it is, and not extended.
     *
     * @param lease from 10 ms to 30 days
     * @return empty if another holds the lock or is ahead in its queue
     * @throws LeaseLostException if this id's lease has ended. Redis remembers that for at least 30 s
     * @throws dev.latchkey.OutcomeUnknownException if it may have been granted. Repeat the call, or release the lease
     * @throws dev.latchkey.OverloadedException if this client looks after 10,000 such leases and waits
     */
    Optional<Grant> tryAcquire(Duration lease);

    /**
     * As {@link #tryAcquire}, waiting in the lock's queue without a thread. The future fails with {@link
     * LockTimeoutException} when the wait ends. Cancelling it leaves the queue. A grant that crosses the cancel stays until
     * it is released or runs out, since a repeat of the call may have received it.
     */
    CompletableFuture<Grant> acquireAsync(Duration lease, Duration wait);

    /**
     * Makes the lease last, from now, as long as it was granted for. It never takes the lock again.
     *
     * @throws LeaseLostException if this id does not hold the lock
     * @throws dev.latchkey.OverloadedException if this client looks after 20,000 other such leases and waits
     */
    Grant renew();

    /** Frees the lock if this id holds it, and ends any wait with this id. */
    void release();
}

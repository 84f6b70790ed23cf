package dev.latchkey.lock;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * One grant of a lock, a permit or a term as leader. It belongs to no thread, is safe for many, and is not reentrant.
 *
 * <p>A lease is <em>lost</em> when {@link #isValid()} turns false before {@link #close()}. A holder can stall between
 * any check and its next write, so only a resource that checks {@link #token()}, such as a {@link FencedValue}, is safe
 * from a lost lease.
 */
public interface Lease extends AutoCloseable {
    /**
     * Returns the fencing token, which is below 2^53. A writer's or a leader's is greater than that of every earlier grant
     * of its lock. A reader's is greater than that of every earlier writer, apart from one that it was downgraded from. The
     * tokens of permits differ, but have no order.
     */
    long token();

    /** Returns what this lease is on. */
    LeaseKind kind();

    /** Returns for how long it stays valid if it is not renewed, without calling Redis. It is zero once it has ended. */
    Duration timeLeft();

    /**
     * Returns whether this lease still holds the lock, without calling Redis. It turns false, for good, before Redis can
     * expire the key. It notices a removed key within a third of the client's lease; on a quorum, only a renewed one
     * does.
     */
    boolean isValid();

    /**
     * Runs the callback once, on one of the client's callback threads, when this lease is lost, or at once if it already
     * is. It never runs for a lease that was closed while valid.
     */
    void onLost(Runnable callback);

    /**
     * Frees the lock. If Redis cannot be reached, this returns normally after the timeout of one call and the release is
     * retried in the background. An interrupt does not stop it. A second call does nothing. On one of the client's
     * callback threads, while other callbacks are queued, it sends the release without waiting for the answer.
     *
     * @throws LeaseLostException from the first call, if the lease was lost
     */
    @Override
    void close();

    /**
     * As {@link #close()}, without blocking. The lease has ended when this returns. The future completes on one of the
     * client's callback threads once Redis has had the release, or fails with {@link LeaseLostException}.
     */
    CompletableFuture<Void> closeAsync();
}

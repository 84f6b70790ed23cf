package dev.latchkey.lock;

/**
 * One grant of a lock. It belongs to no thread, is safe for many, and is not reentrant.
 *
 * <p>A lease is <em>lost</em> when {@link #isValid()} turns false before {@link #close()}. A holder can stall between
 * any check and its next write, so only a resource that checks {@link #token()}, such as a {@link FencedValue}, is safe
 * from a lost lease.
 */
public interface Lease extends AutoCloseable {
    /** Returns the fencing token: greater than that of every earlier grant of this lock, and below 2^53. */
    long token();

    /**
     * Returns whether this lease still holds the lock, without calling Redis. It turns false, for good, before Redis can
     * expire the key. A renewed lease notices a removed key within a third of its length.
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
}

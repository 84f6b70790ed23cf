package dev.latchkey.internal.lease;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Where grants are kept. Every method but {@link #flush} only queues a request and runs no callback on the calling thread,
 * so it may be called under a driver's monitor.
 *
 * @param <K> the keys of one name
 */
public interface LeaseStore<K> {
    /** Sends the renewal once the timer has dealt with all that is due now, so that renewals share a call. */
    void renew(K keys, String owner, LeaseTerms terms, Consumer<Renewal> onEnd);

    /** Sends the reclaim in the same way as a renewal. */
    void reclaim(K keys, Reclaim reclaim, Consumer<Renewal> onEnd);

    /** Returns a future that completes after the first try. Further tries go on until the key must have expired. */
    CompletableFuture<?> release(K keys, Release release);

    /** Sends the claims and releases queued so far. */
    void flush(K keys);
}

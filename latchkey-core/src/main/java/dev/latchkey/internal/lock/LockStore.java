package dev.latchkey.internal.lock;

import dev.latchkey.internal.redis.Failure;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Where locks are kept: on a primary, or on a quorum of servers. {@link #claim}, {@link #release} and {@link #renew} only
 * queue. They never run a callback on the calling thread, so they may be called under a lock's monitor.
 */
interface LockStore {
    /**
     * Who holds a lock.
     *
     * @param fingerprint identifies the key's content exactly, whatever its type or encoding
     * @param expiryMillis tells apart another program's holds that have the same content. See {@code holder.lua}
     */
    record Holder(String owner, String fingerprint, long expiryMillis) {
        /** Returns this holder by its content alone, which is also all that the servers of a quorum agree on. */
        Holder withAnyExpiry() {
            return new Holder(owner, fingerprint, -1);
        }
    }

    /** The answer comes with whether some copy of the claim went unanswered. */
    void claim(LockKeys keys, Claim claim, BiConsumer<Claim.Answer, Boolean> answered, Consumer<Failure> failed);

    /** Returns a future that completes after the first try. Further tries go on until the key must have expired. */
    CompletableFuture<?> release(LockKeys keys, Release release);

    /** Sends the claims and releases queued so far. */
    void flush(LockKeys keys);

    /** Sends the renewal once the timer has dealt with all that is due now, so that they share a call. */
    void renew(LockKeys keys, String owner, Terms terms, Consumer<Renewal> ended);

    /** Queues a check that a server which has changed still has a lock's key, as {@link #renew} does a renewal. */
    void reclaim(ReclaimRequest request);

    /** Returns why claims are not getting through, if that is known. */
    Optional<Failure> obstacle();

    /** Blocks for the answer. */
    Optional<Holder> holder(LockKeys keys);

    /** Blocks for the answer, which is whether this holder was there to be removed. */
    boolean force(LockKeys keys, Holder holder);

    /** Waits, for the timeout of one call at most, until the releases so far have been made. */
    void awaitReleases();
}

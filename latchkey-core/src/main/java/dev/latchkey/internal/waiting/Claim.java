package dev.latchkey.internal.waiting;

import dev.latchkey.internal.lease.LeaseTerms;
import dev.latchkey.internal.redis.Failure;

/**
 * One request to Redis for a grant.
 *
 * @param tokens how many fencing tokens to reserve
 * @param spareMillis how much longer than the lease the key is to live, so that a fixed lease can start later and be whole
 * @param queueIfRefused whether to join, or stay in, Redis's queue if refused; otherwise the refusal also leaves it
 * @param sentNanos a time no later than the sending, from which a grant's validity counts
 */
public record Claim(
        String owner, LeaseTerms terms, int tokens, long spareMillis, boolean queueIfRefused, long sentNanos) {
    /** Returns for how long it writes the key. */
    public long keyMillis() {
        return terms.keyMillis() + spareMillis;
    }

    /** What Redis said. */
    public sealed interface Answer {}

    /**
     * The key is ours, with the tokens from {@code firstToken} on. There may be fewer than were asked for.
     *
     * @param sentNanos when the claim really left, if that is known. It may have waited out a grace period first
     */
    public record Granted(long firstToken, int tokens, long sentNanos) implements Answer {
        /** Creates the answer to a claim of which it is not known when it left. */
        public Granted(long firstToken, int tokens) {
            this(firstToken, tokens, Long.MIN_VALUE);
        }
    }

    /**
     * The key is another's, or it is another's turn.
     *
     * @param holder for messages
     * @param retryNanos how long to wait before asking again, if no wake-up comes first
     * @param millisLeft of the holder's key, or -1 if that is not known
     */
    public record Refused(String holder, long retryNanos, Rival rival, long millisLeft) implements Answer {
        /** Creates a refusal that does not say when the holder's key expires. */
        public Refused(String holder, long retryNanos, Rival rival) {
            this(holder, retryNanos, rival, -1);
        }

        /** Returns whether some servers may have granted the claim all the same, so that it must be released. */
        boolean mayBePartlyGranted() {
            return rival == Rival.ON_QUORUM;
        }
    }

    /** No claim in this mode can be granted, for a reason that waiting does not cure. */
    public record Rejected(Failure failure) implements Answer {}

    /** What kind of holder stood in the way. */
    public enum Rival {
        /** A Latchkey client, which keeps to the queue and wakes the next in it. */
        QUEUED,
        /** Another program, which knows nothing of the queue. */
        FOREIGN,
        /** A client of a quorum, which has no queue. */
        ON_QUORUM
    }
}

package dev.latchkey.internal.lock;

/**
 * One request to Redis for a lock's key.
 *
 * @param tokens how many fencing tokens to reserve
 * @param stay whether to join, or stay in, Redis's queue if refused; otherwise the refusal also leaves it
 * @param sentNanos a time no later than the sending, from which a grant's validity counts
 */
record Claim(String owner, Terms terms, int tokens, boolean stay, long sentNanos) {
    /** What Redis said. */
    sealed interface Answer {}

    /**
     * The key is ours, with the tokens from {@code firstToken} on. There may be fewer than were asked for.
     *
     * @param sentNanos when the claim really left, if that is known. It may have waited out a grace period first
     */
    record Granted(long firstToken, int tokens, long sentNanos) implements Answer {
        Granted(long firstToken, int tokens) {
            this(firstToken, tokens, Long.MIN_VALUE);
        }
    }

    /**
     * The key is another's, or it is another's turn.
     *
     * @param holder for messages
     * @param retryNanos when to ask again if no wake-up comes first
     * @param millisLeft of the holder's key, or -1 if that is not known
     */
    record Refused(String holder, long retryNanos, Rival rival, long millisLeft) implements Answer {
        Refused(String holder, long retryNanos, Rival rival) {
            this(holder, retryNanos, rival, -1);
        }
    }

    /** What kind of holder stood in the way. */
    enum Rival {
        /** A Latchkey client, which keeps to the queue and wakes the next in it. */
        QUEUED,
        /** Another program, which knows nothing of the queue. */
        FOREIGN,
        /** A client of a quorum, which has no queue. The claim may have taken a minority, so its owner id is spent. */
        ON_QUORUM
    }
}

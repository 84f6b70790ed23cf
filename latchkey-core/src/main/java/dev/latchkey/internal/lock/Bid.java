package dev.latchkey.internal.lock;

/**
 * A client's pursuit of a lock's key, from its first claim to a grant or until nobody wants it. All its claims carry
 * one owner id, so a claim recognises a grant whose reply was lost. Not thread-safe.
 */
final class Bid {
    final String owner;

    /** The latest claim, which is unanswered while {@link #inFlight}. */
    Claim claim;

    boolean inFlight = true;

    /** When to claim again, once answered. */
    long retryNanos;

    /** A wake-up overtook the answer in flight, so a refusal is already out of date. */
    boolean woken;

    /** Redis's queue may have an entry for this owner. */
    boolean queued;

    /** Some copy of a claim was never answered, and may yet run. */
    boolean inDoubt;

    /** The server changed while a claim was out, so a grant may come from its predecessor. */
    boolean serverChanged;

    Bid(Claim first) {
        this.owner = first.owner();
        this.claim = first;
    }

    Release release() {
        return new Release(owner, claim.terms(), inDoubt || inFlight);
    }
}

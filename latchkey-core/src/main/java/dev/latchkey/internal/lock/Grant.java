package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.threads.Scheduler;

/**
 * A client's tenure of a lock's key: how long it is valid, when to renew it, and the tokens left for hand-offs. Several
 * {@link Hold}s may use it in turn. Only {@link #validUntilNanos} may be read without the lock's monitor.
 */
final class Grant {
    /** With {@link #SLICE_NANOS}, the bound on how far a client can overtake the others. */
    static final int MAX_HAND_OFFS = 64;

    static final long SLICE_NANOS = MILLISECONDS.toNanos(10);

    /**
     * Hand-offs keep the owner id, and Redis does not hear of them. But they end within a slice of the key's first being
     * in Redis. So this long after anyone has read an owner id there, it stands for one hold and will for no other. The
     * margin is for the drift between two machines' clocks.
     */
    static final long SETTLE_NANOS = SLICE_NANOS + MILLISECONDS.toNanos(2);

    /**
     * Checks fall on a grid of this many steps per lease, so that leases taken at about the same time are renewed in one
     * call. They come one step short of a third of the lease, which leaves that step for the round trip.
     */
    private static final int STEPS_PER_LEASE = 30;

    private static final int STEPS_BETWEEN_CHECKS = STEPS_PER_LEASE / 3 - 1;
    private static final long MAX_RETRY_NANOS = MILLISECONDS.toNanos(100);

    final Terms terms;

    /** How to end it. */
    Release release;

    int reclaimsInFlight;

    private final long stepNanos;
    private final long sliceEndNanos;
    private final long lastToken;
    private long nextToken;
    private volatile long validUntilNanos;
    private long checkNanos;
    private long renewalSentNanos;
    private long seenNanos;

    /** The client's lease sets the pace of checks, which for a fixed lease only look for a dead thread or a removed key. */
    Grant(Claim claim, Claim.Granted granted, Release release, long clientLeaseNanos) {
        long sentNanos = Math.max(claim.sentNanos(), granted.sentNanos());
        this.seenNanos = sentNanos;
        this.terms = claim.terms();
        this.release = release;
        this.stepNanos = clientLeaseNanos / STEPS_PER_LEASE;
        // An unanswered copy of the claim may have written the key long ago, so no slice can be counted from then.
        this.sliceEndNanos = release.bury() ? sentNanos : sentNanos + SLICE_NANOS;
        this.nextToken = granted.firstToken();
        this.lastToken = granted.firstToken() + granted.tokens() - 1;
        this.validUntilNanos = sentNanos + terms.validityNanos();
        scheduleCheckAfter(sentNanos);
    }

    long takeToken() {
        return nextToken++;
    }

    boolean canHandOffTo(Waiter next, long nowNanos) {
        return terms.renewed() && next.terms.equals(terms) && nextToken <= lastToken && nowNanos < sliceEndNanos;
    }

    long validUntilNanos() {
        return validUntilNanos;
    }

    long checkNanos() {
        return checkNanos;
    }

    void scheduleCheckAfter(long timeNanos) {
        checkNanos = (timeNanos / stepNanos + STEPS_BETWEEN_CHECKS) * stepNanos;
    }

    void renewalSent(long nowNanos) {
        renewalSentNanos = nowNanos;
        checkNanos = Scheduler.NEVER;
    }

    void renewalConfirmed() {
        validUntilNanos = renewalSentNanos + terms.validityNanos();
        scheduleCheckAfter(renewalSentNanos);
    }

    /** Returns when Redis was last known to have the key. Only a server that was met later may have it put back. */
    long seenNanos() {
        return seenNanos;
    }

    void seen(long nowNanos) {
        seenNanos = nowNanos;
    }

    /** Notes that the key may be put back, so its release must bar a late copy. Returns for how long it must live. */
    long reclaimMillis(long nowNanos) {
        release = new Release(release.owner(), terms, true);
        long nanosLeft = validUntilNanos - nowNanos + terms.leaseNanos() - terms.validityNanos();
        return terms.renewed() ? terms.leaseMillis() : NANOSECONDS.toMillis(nanosLeft) + 1;
    }

    void renewalFailed(long nowNanos) {
        checkNanos = nowNanos + Math.min(stepNanos, MAX_RETRY_NANOS);
    }
}

package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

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
     * Checks fall on a grid of this many steps per lease, so that leases taken at about the same time are renewed in one
     * call. They come one step short of a third of the lease, which leaves that step for the round trip.
     */
    private static final int STEPS_PER_LEASE = 30;

    private static final int STEPS_BETWEEN_CHECKS = STEPS_PER_LEASE / 3 - 1;
    private static final long MAX_RETRY_NANOS = MILLISECONDS.toNanos(100);

    final Terms terms;
    final Release release;

    private final long stepNanos;
    private final long sliceEndNanos;
    private final long lastToken;
    private long nextToken;
    private volatile long validUntilNanos;
    private long checkNanos;
    private long renewalSentNanos;

    /** The client's lease sets the pace of checks, which for a fixed lease only look for a dead thread. */
    Grant(Claim claim, Claim.Granted granted, Release release, long clientLeaseNanos) {
        this.terms = claim.terms();
        this.release = release;
        this.stepNanos = clientLeaseNanos / STEPS_PER_LEASE;
        this.sliceEndNanos = claim.sentNanos() + SLICE_NANOS;
        this.nextToken = granted.firstToken();
        this.lastToken = granted.firstToken() + granted.tokens() - 1;
        this.validUntilNanos = claim.sentNanos() + terms.validityNanos();
        scheduleCheckAfter(claim.sentNanos());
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

    void renewalFailed(long nowNanos) {
        checkNanos = nowNanos + Math.min(stepNanos, MAX_RETRY_NANOS);
    }
}

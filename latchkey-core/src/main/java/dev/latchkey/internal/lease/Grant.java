package dev.latchkey.internal.lease;

import static dev.latchkey.internal.threads.Scheduler.NEVER;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

/**
 * Redis's record that an owner id holds a key, as the client knows it: how long it is valid, when to renew it, and which
 * fencing tokens came with it. Several leases may use one grant in turn, each with a token of its own.
 *
 * <p>It is guarded by its driver's monitor. Only {@link #validUntilNanos} may be read without that.
 */
public final class Grant {
    /**
     * Checks fall on a grid of this many steps per lease, so that leases taken at about the same time are renewed in one
     * call. They come one step short of a third of the lease, which leaves that step for the round trip.
     */
    private static final int STEPS_PER_LEASE = 30;

    private static final int STEPS_BETWEEN_CHECKS = STEPS_PER_LEASE / 3 - 1;
    private static final long MAX_RETRY_NANOS = MILLISECONDS.toNanos(100);

    private final LeaseTerms terms;
    private final long claimedNanos;
    private final boolean claimWasRepeated;
    private final long stepNanos;
    private final long lastToken;

    private Release release;
    private long nextToken;
    private volatile long validUntilNanos;
    private long checkNanos;
    private long renewalSentNanos;
    private long seenNanos;
    private int reclaimsInFlight;

    /**
     * Records a grant. The client's usual lease sets the pace of checks, even for a fixed lease.
     *
     * @param release the request that would end it. It needs a tombstone if a copy of the claim went unanswered
     * @param claimedNanos a time no later than the sending of the claim, from which validity counts
     */
    public Grant(Release release, long claimedNanos, long firstToken, int tokens, LeaseSettings settings) {
        this.terms = release.terms();
        this.release = release;
        this.claimedNanos = claimedNanos;
        this.claimWasRepeated = release.tombstone();
        this.seenNanos = claimedNanos;
        this.stepNanos = settings.lease().toNanos() / STEPS_PER_LEASE;
        this.nextToken = firstToken;
        this.lastToken = firstToken + tokens - 1;
        this.validUntilNanos = claimedNanos + terms.validityNanos();
        scheduleCheckAfter(claimedNanos);
    }

    /** Returns the id that Redis has as the holder. */
    public String owner() {
        return release.owner();
    }

    /** Returns the terms that it was claimed on. */
    public LeaseTerms terms() {
        return terms;
    }

    /** Returns the request that ends it. */
    public Release release() {
        return release;
    }

    /** Returns until when the key surely exists. */
    public long validUntilNanos() {
        return validUntilNanos;
    }

    /** Returns whether the key was surely first written less than this long ago. */
    public boolean isYoungerThan(long ageNanos, long nowNanos) {
        // A copy of the claim that went unanswered may have written the key long before the copy that was answered.
        return !claimWasRepeated && nowNanos < claimedNanos + ageNanos;
    }

    /** Returns whether a token is left for one more lease. */
    public boolean hasToken() {
        return nextToken <= lastToken;
    }

    long takeToken() {
        return nextToken++;
    }

    long checkNanos() {
        return checkNanos;
    }

    void scheduleCheckAfter(long timeNanos) {
        checkNanos = (timeNanos / stepNanos + STEPS_BETWEEN_CHECKS) * stepNanos;
    }

    void renewalSent(long nowNanos) {
        renewalSentNanos = nowNanos;
        checkNanos = NEVER;
    }

    void renewalConfirmed(long nowNanos) {
        validUntilNanos = renewalSentNanos + terms.validityNanos();
        scheduleCheckAfter(renewalSentNanos);
        seen(nowNanos);
    }

    void renewalFailed(long nowNanos) {
        checkNanos = nowNanos + Math.min(stepNanos, MAX_RETRY_NANOS);
    }

    /** Notes that Redis has the key. */
    void seen(long nowNanos) {
        seenNanos = nowNanos;
    }

    /** Returns the request to send. From now on the release leaves a tombstone, or a late copy could restore the key. */
    Reclaim startReclaim(long nowNanos) {
        reclaimsInFlight++;
        release = new Release(owner(), terms, true);
        long nanosLeft = validUntilNanos - nowNanos + terms.leaseNanos() - terms.validityNanos();
        long millis = terms.renewed() ? terms.leaseMillis() : NANOSECONDS.toMillis(nanosLeft) + 1;
        return new Reclaim(owner(), millis, terms.renewed(), seenNanos);
    }

    void reclaimEnded() {
        reclaimsInFlight--;
    }

    boolean isReclaiming() {
        return reclaimsInFlight > 0;
    }
}

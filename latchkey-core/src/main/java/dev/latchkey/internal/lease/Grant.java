package dev.latchkey.internal.lease;

import static dev.latchkey.internal.threads.Scheduler.NEVER;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Redis's record that an owner id holds a key, as the client knows it: how long it is valid, when to renew it, and which
 * fencing tokens came with it. Several leases may use one grant in turn, each with a token of its own.
 *
 * <p>A writer's grant can be the host of guests: readers that this client lets in without asking Redis. The host's key
 * protects them, and their renewals extend it. The host's release makes those that are left ordinary readers, in one step.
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

    private final String owner;
    private final LeaseTerms terms;
    private final LeaseSettings settings;
    private final long claimedNanos;
    private final long lifeMillis;
    private final boolean claimWasRepeated;
    private final long stepNanos;
    private final long lastToken;
    private boolean needsTombstone;
    private long nextToken;
    private volatile long validUntilNanos;
    private long checkNanos;
    private long renewalSentNanos;
    private long seenNanos;
    private int reclaimsInFlight;
    private @Nullable Release released;

    private @Nullable Grant host;

    /** Those that have not been released. */
    private Set<Grant> guests = Set.of();

    private int guestsEver;

    /**
     * Records a grant. The client's usual lease sets the pace of checks, even for a fixed lease.
     *
     * @param release the request that would end it. It needs a tombstone if a copy of the claim went unanswered
     * @param claimedNanos a time no later than the sending of the claim, from which validity counts
     * @param lifeMillis for how long the key was written, apart from any minimum hold
     */
    public Grant(
            Release release, long claimedNanos, long lifeMillis, long firstToken, int tokens, LeaseSettings settings) {
        this.owner = release.owner();
        this.terms = release.terms();
        this.settings = settings;
        this.claimedNanos = claimedNanos;
        this.lifeMillis = lifeMillis;
        this.claimWasRepeated = release.tombstone();
        this.needsTombstone = release.tombstone();
        this.seenNanos = claimedNanos;
        this.stepNanos = settings.lease().toNanos() / STEPS_PER_LEASE;
        this.nextToken = firstToken;
        this.lastToken = firstToken + tokens - 1;
        this.validUntilNanos = claimedNanos + LeaseTerms.validityNanos(lifeMillis);
        scheduleCheckAfter(claimedNanos);
    }

    /** Returns the id that Redis has as the holder. */
    public String owner() {
        return owner;
    }

    /** Returns the terms that it was claimed on. */
    public LeaseTerms terms() {
        return terms;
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

    /** Returns the time from which its age counts. */
    public long claimedNanos() {
        return claimedNanos;
    }

    /** Returns whether a token is left for one more lease. */
    public boolean hasToken() {
        return nextToken <= lastToken;
    }

    /** Returns the next token, which must exist. */
    public long takeToken() {
        return nextToken++;
    }

    // Guests

    /** Returns a renewed grant for a reader under this one's key. It starts with no more validity than this one has. */
    public Grant addGuest(long token, long nowNanos) {
        LeaseTerms reading = settings.renewedTerms().withMode(Mode.READ);
        long asIfClaimedNanos = Math.min(nowNanos, validUntilNanos - reading.validityNanos());
        Release release = new Release(OwnerIds.ofGuest(owner, ++guestsEver), reading, false);
        Grant guest = new Grant(release, asIfClaimedNanos, reading.leaseMillis(), token, 1, settings);
        guest.seenNanos = seenNanos;
        guest.host = this;
        if (guestsEver == 1) {
            guests = new LinkedHashSet<>();
        }
        guests.add(guest);
        return guest;
    }

    /** Returns whether readers hold under this grant's key. */
    public boolean hasGuests() {
        return !guests.isEmpty();
    }

    /** Returns whether readers have ever held under it, whose renewals may have extended the key. */
    public boolean hasHadGuests() {
        return guestsEver > 0;
    }

    /** Returns whether this is a guest that Redis has not been told of, so that its release need not be sent. */
    public boolean isUnknownToRedis() {
        return host != null && host.released == null && !needsTombstone;
    }

    // Its end

    /** Ends this grant, and returns the request that tells Redis. The key stays taken until this time, if that is to come. */
    public Release end(long keepUntilNanos) {
        if (host != null) {
            host.guests.remove(this);
        }
        List<Release.Guest> staying = guests.isEmpty()
                ? List.of()
                : guests.stream()
                        .map(guest -> new Release.Guest(guest.owner, guest.terms.leaseMillis()))
                        .toList();
        Release release = new Release(owner, terms, needsTombstone, staying, keepUntilNanos);
        released = Objects.requireNonNullElse(released, release);
        return release;
    }

    /**
     * Returns the release of this guest's host once more, if that has been sent. Had Redis lost it, the guests' renewals would
     * keep the writer's key alive. Only the first guest returns it, since it names them all.
     */
    Optional<Release> repeatHostsRelease() {
        if (host == null
                || host.released == null
                || !equals(host.guests.iterator().next())) {
            return Optional.empty();
        }
        return Optional.of(host.end(host.released.keepUntilNanos()));
    }

    boolean hasEnded() {
        return released != null;
    }

    /** Returns whether Redis is left with nothing of a fixed lease that runs out, even if no release is sent. */
    boolean expiresCleanly() {
        return !needsTombstone && !hasHadGuests() && terms.minimumHoldMillis() == 0;
    }

    /** Returns the request that puts the minimum hold back, if this grant has been released with one that still lasts. */
    Optional<Reclaim> reclaimOfMinimumHold(long nowNanos) {
        long millis = released == null ? 0 : released.keepMillis(nowNanos);
        return millis <= 0
                ? Optional.empty()
                : Optional.of(
                        new Reclaim(Objects.requireNonNull(released).minimumHoldOwner(), millis, false, seenNanos));
    }

    // Renewals and reclaims

    long checkNanos() {
        return checkNanos;
    }

    void scheduleCheckAfter(long timeNanos) {
        checkNanos = (Math.floorDiv(timeNanos, stepNanos) + STEPS_BETWEEN_CHECKS) * stepNanos;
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
        needsTombstone = true;
        long nanosLeft = claimedNanos + MILLISECONDS.toNanos(lifeMillis) - nowNanos;
        long millis = terms.renewed() ? terms.leaseMillis() : NANOSECONDS.toMillis(nanosLeft) + 1;
        long minimumLeft = terms.minimumHoldMillis() - NANOSECONDS.toMillis(nowNanos - claimedNanos);
        return new Reclaim(owner, Math.max(millis, minimumLeft), terms.renewed(), seenNanos);
    }

    void reclaimEnded() {
        reclaimsInFlight--;
    }

    /** Returns whether it is in doubt that Redis still has the key. */
    public boolean isReclaiming() {
        return reclaimsInFlight > 0;
    }
}

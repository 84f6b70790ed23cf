package dev.latchkey.internal.waiting;

import static dev.latchkey.internal.threads.Scheduler.NEVER;

import dev.latchkey.internal.lease.Grant;
import dev.latchkey.internal.lease.LeaseSettings;
import dev.latchkey.internal.lease.LeaseState;
import dev.latchkey.internal.lease.LeaseTerms;
import dev.latchkey.internal.lease.Mode;
import dev.latchkey.internal.lease.Release;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.lock.LeaseKind;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The state machine of one client's callers that wait for one name. It claims grants for the first of them, asks again
 * when refused, and ends each wait. It does no I/O and reads no clock, and runs under the monitor of a {@link WaitDriver}.
 *
 * <pre>
 *                a waiter is here                  refused
 *   no claim  ---------------------&gt;  in flight  -----------&gt;  pausing
 *      ^                                |    ^                  |   |
 *      +------- granted or failed ------+    +--- woken, or ----+   |
 *      |                                          time to poll      |
 *      +------------------------ nobody waits ----------------------+
 * </pre>
 *
 * <p>There is one claim for each waiter at the front that could hold at the same time as the first: one for a lock, and
 * several for readers in a row or for permits. A claim belongs to no waiter, and each grant goes to the first. Claims leave
 * in rounds, and a round shares a call.
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>At most one round is in flight, however many callers wait, and all pending claims have one mode.
 *   <li>Every owner id that may be in Redis is released, or else becomes the grant of a lease.
 *   <li>Waiters are admitted in order of arrival, and each gets one verdict unless it is abandoned.
 *   <li>A waiter times out only if the name is known to be taken: by a valid lease in this client, or by a refusal in a
 *       round that was sent at or after its deadline and has ended. So an outage is reported as a failure, and never as
 *       "held by another".
 * </ul>
 *
 * <p>It does not know how many leases may be open at once. The enclosing state machine, a {@link WaitEvents}, keeps the
 * leases that this one starts. It calls {@link #advance} after every event, and says how much room they leave.
 */
public final class WaitState {
    /** After this many grants in a row have run out before they arrived, the first waiter fails. */
    private static final int MAX_LATE_GRANTS = 3;

    /** Bounds a round, and this client's places in Redis's queue. */
    private static final int MAX_CLAIMS = 64;

    /** What waiting asks of the world, beside what its leases do. No method may call back into a state machine. */
    public interface Effects extends LeaseState.Effects {
        /** Must lead to one call of {@link WaitEvents#answered} or {@link WaitEvents#claimFailed}. */
        void claim(Claim claim);

        /** Ends a wait. */
        void decide(Waiter waiter, Waiter.Verdict verdict);

        /** A hint that this waiter's verdict is likely to come within microseconds. */
        void alert(Waiter waiter);

        /** Warns of a wait that has lasted unusually long. */
        void waitedLong(Waiter waiter, long waitedNanos, String holder);
    }

    /** Decides how many fencing tokens a claim reserves, and so how many leases its grant can serve. */
    public interface TokenPolicy {
        /** Returns 1 or more, for a claim on these terms while this many callers wait beyond those with a claim. */
        int tokensWanted(LeaseTerms terms, int furtherWaiters);

        /** Returns the {@link Claim#spareMillis} that a grant needs to serve this many leases. */
        long spareMillis(LeaseTerms terms, int tokens);
    }

    private final LeaseSettings settings;
    private final Function<Mode, String> newOwner;
    private final ClaimPacing pacing;
    private final TokenPolicy tokens;
    private final Effects effects;
    private final WaitQueue queue = new WaitQueue();
    private final PendingClaims pending = new PendingClaims();

    private long nextClaimNanos;
    private int lateGrants;

    /** No waiter is overdue before this time. It gives Redis a full timeout to answer after this process has stalled. */
    private long notOverdueUntilNanos;

    /** Who stood in the way of a claim of the round in flight. */
    private @Nullable String refusedBy;

    private @Nullable String lastHolder;
    private long warnedNanos;

    /** Starts with no waiter. */
    public WaitState(
            LeaseSettings settings,
            Function<Mode, String> newOwner,
            ClaimPacing pacing,
            TokenPolicy tokens,
            Effects effects) {
        this.settings = settings;
        this.newOwner = newOwner;
        this.pacing = pacing;
        this.tokens = tokens;
        this.effects = effects;
        this.nextClaimNanos = pacing.resumeNanos();
    }

    // The queue

    /** Puts a waiter at the end of the queue. */
    public void add(Waiter waiter, long now) {
        queue.add(waiter, now);
    }

    /** Takes a waiter out without a verdict. Returns false if it was not waiting. */
    public boolean remove(Waiter waiter) {
        return queue.remove(waiter);
    }

    /** Returns the number of waiters. */
    public int size() {
        return queue.size();
    }

    /** Returns the longest-waiting waiter. There must be one. */
    public Waiter first() {
        return queue.first();
    }

    /** Returns whether a claim is in flight, or is to be sent again. */
    public boolean isClaiming() {
        return pending.size() > 0;
    }

    /** Starts a lease on this grant for a waiter in the queue, and returns it. */
    public LeaseState admit(Waiter waiter, Grant grant, long now) {
        queue.remove(waiter);
        LeaseState lease = new LeaseState(grant, waiter, settings, effects, now);
        waiter.admitted(lease);
        effects.decide(waiter, new Waiter.Admitted(lease));
        return lease;
    }

    /** Sends the release of an exclusive grant. The next claim may then pause, to let other clients in. */
    public void release(Release release, long now) {
        pacing.released(now);
        nextClaimNanos = pacing.resumeNanos();
        effects.release(release);
    }

    /** Fails every waiter and withdraws the claims, because the client is closing. */
    public void shutDown() {
        failAll(Failure.CLOSED);
        pending.removeLastWhile(claim -> true, claim -> effects.release(claim.release()));
    }

    // Events from Redis

    /** Takes the answer to a claim. Returns the lease that this has started, if any. */
    public @Nullable LeaseState answered(Claim copy, Claim.Answer answer, boolean resent, long now) {
        PendingClaim claim = pending.find(copy);
        if (claim == null) {
            return null; // The client is closing, and has already released the claim.
        }
        claim.ended(resent);
        LeaseState lease = null;
        if (answer instanceof Claim.Granted granted) {
            lease = granted(claim, granted, now);
        } else if (answer instanceof Claim.Refused refusal) {
            refused(claim, refusal, now);
        } else if (answer instanceof Claim.Rejected rejection) {
            pending.remove(claim);
            withdraw(claim);
            queue.removeDueBy(NEVER, copy.terms().mode(), waiter -> fail(waiter, rejection.failure()));
        }
        if (refusedBy != null && !pending.anyInFlight()) {
            roundRefused(copy.sentNanos(), copy.terms().mode(), refusedBy);
            refusedBy = null;
        }
        return lease;
    }

    /** Turns away the due waiters of the refused mode. Others get a round of their own, unless a waiter of this mode is still first. */
    private void roundRefused(long sentNanos, Mode mode, String holder) {
        queue.removeDueBy(sentNanos, mode, waiter -> effects.decide(waiter, new Waiter.TurnedAway(holder)));
        if (queue.startsWith(mode)) {
            turnAwayDueBy(sentNanos, holder);
        }
    }

    /** A claim has failed, and so do all the waiters. */
    public void claimFailed(Claim copy, Failure failure) {
        PendingClaim claim = pending.find(copy);
        if (claim == null) {
            return;
        }
        claim.ended(failure.mayHaveRun());
        pending.remove(claim);
        if (claim.needsRelease() || failure.kind() == Failure.Kind.REJECTED) {
            effects.release(claim.release());
        }
        refusedBy = null;
        failAll(failure);
    }

    /** It may be this client's turn. */
    public void woken(long now) {
        long claimAtNanos = now + pacing.pauseWhenWokenNanos(now);
        pending.forEach(claim -> claim.woken(claimAtNanos));
    }

    /** Some server has restarted or been replaced, so a grant that is on its way must be checked when it arrives. */
    public void serverChanged() {
        pending.forEach(PendingClaim::serverChanged);
    }

    private @Nullable LeaseState granted(PendingClaim claim, Claim.Granted answer, long now) {
        pending.remove(claim);
        pacing.granted(claim.latest().sentNanos());
        long sentNanos = Math.max(claim.latest().sentNanos(), answer.sentNanos());
        long lifeMillis = claim.latest().terms().leaseMillis() + claim.latest().spareMillis();
        Grant grant = new Grant(claim.release(), sentNanos, lifeMillis, answer.firstToken(), answer.tokens(), settings);
        // A server that has gone back to an old state may have this permit, beside a full number that were put back.
        boolean mayBeSurplus = grant.terms().kind() == LeaseKind.PERMIT && claim.mayRepeatOldGrant();
        boolean wanted =
                !mayBeSurplus && !queue.isEmpty() && queue.first().terms().equals(grant.terms());
        if (wanted && now < grant.validUntilNanos()) {
            lateGrants = 0;
            LeaseState lease = admit(queue.first(), grant, now);
            if (claim.sawServerChange()) {
                lease.serverChanged(now);
            }
            return lease;
        }
        effects.release(claim.release());
        // The grants of one round run out together, so only the last of them counts.
        if (wanted && !pending.anyInFlight() && ++lateGrants == MAX_LATE_GRANTS) {
            lateGrants = 0;
            fail(
                    queue.removeFirst(),
                    Failure.unavailable("Redis takes longer to grant a lock than its lease of "
                            + grant.terms().leaseMillis() + " ms lasts. Use a longer lease."));
        }
        return null;
    }

    private void refused(PendingClaim claim, Claim.Refused refusal, long now) {
        long pauseNanos = pacing.refused(refusal, now);
        lastHolder = refusal.holder();
        refusedBy = refusal.holder();
        if (refusal.mayBePartlyGranted()) {
            effects.release(claim.release());
            pending.remove(claim);
            nextClaimNanos = now + pauseNanos;
        } else {
            claim.refused(now, pauseNanos);
        }
    }

    // Time

    /**
     * Does whatever is due.
     *
     * @param blocker an open lease of this client that keeps the waiters out, so that Redis need not be asked; or null
     * @param room how many waiters like the first could hold at once, beside this client's open leases
     */
    public void advance(@Nullable LeaseState blocker, int room, long now) {
        if (blocker != null && queue.earliestDeadlineNanos() <= now) {
            turnAwayDueBy(now, blocker.describeHolder());
        }
        if (!pending.anyInFlight()) {
            claimIfDue(blocker != null ? 0 : queue.alikeAtFront(Math.min(room, MAX_CLAIMS)), now);
        } else if (now >= overdueNanos()) {
            queue.removeDueBy(now - timeoutNanos(), waiter -> fail(waiter, Waiter.OVERDUE));
        }
        if (now >= warningNanos()) {
            warnOfLongWait(blocker != null ? blocker.describeHolder() : lastHolder, now);
        }
    }

    /** Returns when {@link #advance} must next be called, given whether there is a blocker. */
    public long dueNanos(boolean blocked) {
        if (queue.isEmpty()) {
            return NEVER;
        }
        return Math.min(warningNanos(), blocked ? queue.earliestDeadlineNanos() : claimDueNanos());
    }

    /** Returns when to send claims, or to stop waiting for those in flight. A waiter's deadline cuts any pause short. */
    private long claimDueNanos() {
        if (pending.anyInFlight()) {
            return overdueNanos();
        }
        return Math.min(queue.earliestDeadlineNanos(), isClaiming() ? pending.retryNanos() : nextClaimNanos);
    }

    /** Returns when the waiter with the earliest deadline stops waiting for the claims in flight. */
    private long overdueNanos() {
        return queue.isEmpty() ? NEVER : Math.max(queue.earliestDeadlineNanos() + timeoutNanos(), notOverdueUntilNanos);
    }

    /** Brings the claims to this number. A new one takes its place at once, while the others are sent again only when due. */
    private void claimIfDue(int wanted, long now) {
        if (isClaiming()) {
            pending.removeLastWhile(
                    claim -> pending.size() > wanted
                            || !queue.startsWith(claim.latest().terms().mode()),
                    this::withdraw);
        }
        if (wanted == 0) {
            return;
        }
        if (queue.earliestDeadlineNanos() <= now - timeoutNanos()) {
            notOverdueUntilNanos = now + timeoutNanos();
        }
        if (now >= claimDueNanos()) {
            pending.forEach(claim -> claim.sentAgain(send(claim.latest().owner(), wanted, now)));
        } else if (!isClaiming()) {
            return;
        }
        while (pending.size() < wanted) {
            pending.add(
                    new PendingClaim(send(newOwner.apply(queue.first().terms().mode()), wanted, now)));
        }
    }

    private Claim send(String owner, int claims, long now) {
        LeaseTerms terms = queue.first().terms();
        int tokenCount = tokens.tokensWanted(terms, queue.size() - claims);
        long spareMillis = tokens.spareMillis(terms, tokenCount);
        Claim claim = new Claim(owner, terms, tokenCount, spareMillis, queue.anyWaitsBeyond(now), now);
        effects.claim(claim);
        return claim;
    }

    private void withdraw(PendingClaim claim) {
        if (claim.needsRelease()) {
            effects.release(claim.release());
        }
    }

    /** A wait is reported once it has lasted a lease, and then each time its length has doubled. A candidate's never is. */
    private long warningNanos() {
        if (queue.isEmpty()) {
            return NEVER;
        }
        Waiter first = queue.first();
        long arrived = first.arrivedNanos();
        return first.terms().kind() == LeaseKind.LEADER
                ? NEVER
                : Math.max(arrived, warnedNanos) + Math.max(settings.lease().toNanos(), warnedNanos - arrived);
    }

    private void warnOfLongWait(@Nullable String holder, long now) {
        warnedNanos = now;
        if (holder != null) {
            effects.waitedLong(queue.first(), now - queue.first().arrivedNanos(), holder);
        }
    }

    private void turnAwayDueBy(long time, String holder) {
        queue.removeDueBy(time, waiter -> effects.decide(waiter, new Waiter.TurnedAway(holder)));
    }

    private void failAll(Failure failure) {
        queue.removeDueBy(NEVER, waiter -> fail(waiter, failure));
    }

    private void fail(Waiter waiter, Failure failure) {
        effects.decide(waiter, new Waiter.Failed(failure));
    }

    private long timeoutNanos() {
        return settings.timeout().toNanos();
    }
}

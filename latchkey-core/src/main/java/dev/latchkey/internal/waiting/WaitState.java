package dev.latchkey.internal.waiting;

import static dev.latchkey.internal.threads.Scheduler.NEVER;

import dev.latchkey.internal.lease.Grant;
import dev.latchkey.internal.lease.LeaseSettings;
import dev.latchkey.internal.lease.LeaseState;
import dev.latchkey.internal.lease.LeaseTerms;
import dev.latchkey.internal.redis.Failure;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The state machine of one client's callers that wait for one name. It claims a grant for the first of them, asks again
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
 * <p>Invariants:
 *
 * <ul>
 *   <li>At most one claim is in flight, however many callers wait.
 *   <li>Every owner id that may be in Redis is released, or else becomes the grant of a lease.
 *   <li>Waiters are admitted in order of arrival, and each gets one verdict unless it is abandoned.
 *   <li>A waiter times out only if the name is known to be taken: by a valid lease in this client, or by the refusal of a
 *       claim sent at or after its deadline. So an outage is reported as a failure, and never as "held by another".
 * </ul>
 *
 * <p>It does not know how many leases may be open at once. The enclosing state machine, a {@link WaitEvents}, keeps the
 * leases that this one starts. It calls {@link #advance} after every event, and says whether one of them keeps the
 * first waiter out.
 */
public final class WaitState {
    /** After this many grants in a row have run out before they arrived, the first waiter fails. */
    private static final int MAX_LATE_GRANTS = 3;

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
        /** Returns 1 or more, for a claim on these terms while this many callers wait. */
        int tokensWanted(LeaseTerms terms, int waiters);
    }

    private final LeaseSettings settings;
    private final Supplier<String> newOwner;
    private final ClaimPacing pacing;
    private final TokenPolicy tokens;
    private final Effects effects;
    private final WaitQueue queue = new WaitQueue();

    private @Nullable PendingClaim pending;
    private long nextClaimNanos;
    private int lateGrants;

    /** No waiter is overdue before this time. It gives Redis a full timeout to answer after this process has stalled. */
    private long notOverdueUntilNanos;

    private @Nullable String lastHolder;
    private long warnedNanos;

    /** Starts with no waiter. */
    public WaitState(
            LeaseSettings settings,
            Supplier<String> newOwner,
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
        return pending != null;
    }

    /** Starts a lease on this grant for the first waiter, and returns it. */
    public LeaseState admitFirst(Grant grant, long now) {
        Waiter first = queue.removeFirst();
        LeaseState lease = new LeaseState(grant, first, settings, effects, now);
        effects.decide(first, new Waiter.Admitted(lease));
        return lease;
    }

    /** Releases a grant whose lease has been closed. The next claim may then pause, to let other clients in. */
    public void release(Grant grant, long now) {
        pacing.released(now);
        nextClaimNanos = pacing.resumeNanos();
        effects.release(grant.release());
    }

    /** Fails every waiter and withdraws the claim, because the client is closing. */
    public void shutDown() {
        failAll(Failure.CLOSED);
        if (pending != null) {
            effects.release(pending.release());
            pending = null;
        }
    }

    // Events from Redis

    /** Takes the answer to the claim in flight. Returns the lease that this has started, if any. */
    public @Nullable LeaseState answered(Claim.Answer answer, boolean resent, long now) {
        PendingClaim claim = Objects.requireNonNull(pending);
        claim.ended(resent);
        if (answer instanceof Claim.Granted granted) {
            return granted(claim, granted, now);
        }
        refused(claim, (Claim.Refused) answer, now);
        return null;
    }

    /** The claim in flight has failed, and so do all the waiters. */
    public void claimFailed(Failure failure) {
        PendingClaim claim = Objects.requireNonNull(pending);
        claim.ended(failure.mayHaveRun());
        pending = null;
        if (claim.needsRelease() || failure.kind() == Failure.Kind.REJECTED) {
            effects.release(claim.release());
        }
        failAll(failure);
    }

    /** Redis says that it is this client's turn. */
    public void woken(long now) {
        if (pending != null) {
            pending.woken(now + pacing.pauseWhenWokenNanos(now));
        }
    }

    /** Some server has restarted or been replaced, so a grant that is on its way must be checked when it arrives. */
    public void serverChanged() {
        if (pending != null) {
            pending.serverChanged();
        }
    }

    private @Nullable LeaseState granted(PendingClaim claim, Claim.Granted answer, long now) {
        pending = null;
        pacing.granted(claim.latest().sentNanos());
        long sentNanos = Math.max(claim.latest().sentNanos(), answer.sentNanos());
        Grant grant = new Grant(claim.release(), sentNanos, answer.firstToken(), answer.tokens(), settings);
        boolean wanted = !queue.isEmpty() && queue.first().terms().equals(grant.terms());
        if (wanted && now < grant.validUntilNanos()) {
            lateGrants = 0;
            LeaseState lease = admitFirst(grant, now);
            if (claim.sawServerChange()) {
                lease.serverChanged(now);
            }
            return lease;
        }
        effects.release(grant.release());
        if (wanted && ++lateGrants == MAX_LATE_GRANTS) {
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
        if (refusal.mayBePartlyGranted()) {
            effects.release(claim.release());
            pending = null;
            nextClaimNanos = now + pauseNanos;
        } else {
            claim.refused(now, pauseNanos);
        }
        turnAwayDueBy(claim.latest().sentNanos(), refusal.holder());
    }

    // Time

    /**
     * Does whatever is due.
     *
     * @param blocker an open lease of this client that keeps the waiters out, so that Redis need not be asked; or null
     */
    public void advance(@Nullable LeaseState blocker, long now) {
        if (blocker != null) {
            if (queue.earliestDeadlineNanos() <= now) {
                turnAwayDueBy(now, blocker.describeHolder());
            }
        } else if (pending != null && pending.isInFlight()) {
            if (now >= overdueNanos()) {
                queue.removeDueBy(now - timeoutNanos(), waiter -> fail(waiter, Waiter.OVERDUE));
            }
        } else {
            claimIfDue(now);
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

    /** Returns when to send a claim, or to stop waiting for the one in flight. A waiter's deadline cuts any pause short. */
    private long claimDueNanos() {
        if (pending != null && pending.isInFlight()) {
            return overdueNanos();
        }
        return Math.min(queue.earliestDeadlineNanos(), pending == null ? nextClaimNanos : pending.retryNanos());
    }

    /** Returns when the waiter with the earliest deadline stops waiting for the claim in flight. */
    private long overdueNanos() {
        return queue.isEmpty() ? NEVER : Math.max(queue.earliestDeadlineNanos() + timeoutNanos(), notOverdueUntilNanos);
    }

    private void claimIfDue(long now) {
        if (queue.isEmpty()) {
            if (pending != null && pending.needsRelease()) {
                effects.release(pending.release());
            }
            pending = null;
            return;
        }
        if (queue.earliestDeadlineNanos() <= now - timeoutNanos()) {
            notOverdueUntilNanos = now + timeoutNanos();
        }
        if (now < claimDueNanos()) {
            return;
        }
        if (pending == null) {
            pending = new PendingClaim(send(newOwner.get(), now));
        } else {
            pending.sentAgain(send(pending.latest().owner(), now));
        }
    }

    private Claim send(String owner, long now) {
        LeaseTerms terms = queue.first().terms();
        Claim claim = new Claim(owner, terms, tokens.tokensWanted(terms, queue.size()), queue.anyWaitsBeyond(now), now);
        effects.claim(claim);
        return claim;
    }

    /** A wait is reported once it has lasted a lease, and then each time its length has doubled. */
    private long warningNanos() {
        if (queue.isEmpty()) {
            return NEVER;
        }
        long arrived = queue.first().arrivedNanos();
        return Math.max(arrived, warnedNanos) + Math.max(settings.lease().toNanos(), warnedNanos - arrived);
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

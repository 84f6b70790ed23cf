package dev.latchkey.internal.lock;

import static dev.latchkey.internal.threads.Scheduler.NEVER;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.lock.Hold.Status;
import dev.latchkey.internal.redis.Failure;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Everything that one client decides about one lock. It does no I/O, reads no clock and starts no thread: each method
 * is an event with its time, and what must happen next goes to {@link Effects}. {@link LockDriver} calls it under a
 * monitor.
 *
 * <pre>
 *            a waiter arrives               Redis grants
 *   idle  ---------------------&gt;  bidding  --------------&gt;  holding --+ closed in time, and a
 *    ^                            |  ^  ^                    |   ^    | waiter is here: hand-off
 *    |       nobody waits         |  |  |  closed or lost:   |   +----+
 *    +----------------------------+--+  +---- release -------+
 *                     refused: wait for a wake-up or the next poll
 * </pre>
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>There is a {@link Bid} or a {@link Hold}, never both, and at most one claim is in flight.
 *   <li>A hold has ended before its key is released or its successor starts, and an ended hold stays ended.
 *   <li>Every owner id that may be in Redis is released, except that a fixed lease which ran its course just expires,
 *       and so does a lease that outlasts its client, since its holder may still be at work.
 *   <li>Waiters are admitted in order of arrival, and each gets one verdict unless it is abandoned.
 *   <li>A waiter is turned away only on evidence: a valid hold here, or a refusal of a claim sent at or after its
 *       deadline. So "held by another" never stands for "Redis is down".
 * </ul>
 */
final class LockState {
    private static final int LEASES_BEFORE_HOLD_WARNING = 10;
    private static final int MAX_LATE_GRANTS = 3;
    private static final long BRIEF_HOLD_NANOS = 60_000;

    /** The verdict on a waiter that cannot wait for its claim to end. */
    static final Failure OVERDUE = Failure.unavailable("Redis did not answer a request for a lock in time.");

    /** What the state machine asks of the world. No method may call back into it. */
    interface Effects {
        /** Must lead to one call of {@link #answered} or {@link #claimFailed}. */
        void claim(Claim claim);

        /** Must lead to one call of {@link #renewalEnded}. */
        void renew(Grant grant);

        /** Must lead to one call of {@link #reclaimEnded}, or on a quorum to none. The key is to live for this long at least. */
        void reclaim(Grant grant, long millis);

        void release(Release release);

        void decide(Waiter waiter, Waiter.Verdict verdict);

        /** A hint that this waiter's verdict is likely to come within microseconds. */
        void alert(Waiter waiter);

        void lost(Hold hold);

        /** The text continues a sentence that starts with the lock's name. */
        void warn(String text);
    }

    private final LockSettings settings;
    private final Supplier<String> newOwner;
    private final Effects effects;
    private final Line line = new Line();
    private final Outsiders outsiders;

    private @Nullable Bid bid;
    private @Nullable Hold hold;

    /** A holder here gave way to a waiter here, so the next grant is worth a block of tokens. */
    private boolean contended;

    private @Nullable String lastHolder;
    private long nextBidNanos;
    private int lateGrants;
    private long stallGraceNanos;
    private long waitWarnedNanos;

    LockState(LockSettings settings, Supplier<String> newOwner, Outsiders outsiders, Effects effects) {
        this.settings = settings;
        this.newOwner = newOwner;
        this.outsiders = outsiders;
        this.effects = effects;
        this.nextBidNanos = outsiders.resumeNanos();
    }

    // Events from callers

    void arrive(Waiter waiter, long now) {
        if (isIdle()) {
            effects.alert(waiter);
        }
        line.add(waiter, now);
        advance(now);
    }

    /** The caller has gone without taking its verdict. If that verdict was the lock, the lock moves on. */
    void abandon(Waiter waiter, long now) {
        if (!line.remove(waiter) && hold != null && hold.waiter.equals(waiter)) {
            close(hold, now);
        }
        advance(now);
    }

    /** Returns whether the caller is to be told of a loss, which happens once. */
    boolean close(Hold closing, long now) {
        loseIfOver(now);
        Status before = closing.status;
        if (before == Status.LOST) {
            closing.status = Status.LOST_AND_CLOSED;
            if (!closing.grant.terms.renewed()) {
                effects.release(closing.grant.release); // Its key was left to expire, and outlives its validity.
            }
        } else if (before == Status.OPEN) {
            closing.status = Status.CLOSED;
            hold = null;
            if (!line.isEmpty() && closing.grant.canHandOffTo(line.first(), now)) {
                admitFirst(closing.grant, now);
                if (now - closing.startNanos < BRIEF_HOLD_NANOS && !line.isEmpty()) {
                    effects.alert(line.first());
                }
            } else {
                contended = !line.isEmpty();
                outsiders.released(now);
                nextBidNanos = outsiders.resumeNanos();
                effects.release(closing.grant.release);
            }
        }
        advance(now);
        return before == Status.LOST;
    }

    /** The key of this owner is about to be removed by force. Returns whether that is the hold here. */
    boolean forced(String owner, long now) {
        boolean ours = hold != null && hold.grant.release.owner().equals(owner);
        if (ours) {
            lose("it was removed by forceUnlock", true);
        }
        advance(now);
        return ours;
    }

    /** Ends this hold as a loss, unless it has ended. Without a release, its key is left to expire. */
    void revoke(Hold revoked, String reason, boolean release, long now) {
        if (revoked.equals(hold)) {
            lose(reason, release);
        }
        advance(now);
    }

    /** Ends all waiting, and a hold that the closing thread took or whose thread has died. Any other goes on. */
    void shutDown(Thread closer) {
        if (hold != null && (closer.equals(hold.waiter.taker) || hold.waiter.orphaned.getAsBoolean())) {
            lose("its client was closed", true);
        }
        failAll(Failure.CLOSED);
        if (bid != null) {
            effects.release(bid.release());
            bid = null;
        }
    }

    /** Ends a hold that has outlasted the wait at shutdown. It is freed only if no caller has it yet. */
    void stopWaitingForHolder() {
        boolean undelivered = hold != null && !hold.spokenFor.getAndSet(true);
        lose("its client was closed, and it was still open after shutdownWait", undelivered);
    }

    // Events from Redis

    void answered(Claim.Answer answer, boolean resent, long now) {
        Bid current = bid;
        if (current == null) {
            return; // Shut down, and already released.
        }
        current.inFlight = false;
        current.inDoubt |= resent;
        if (answer instanceof Claim.Granted granted) {
            bid = null;
            outsiders.granted(current.claim.sentNanos());
            accept(new Grant(current.claim, granted, current.release(), leaseNanos()), now);
            if (current.serverChanged) {
                reclaim(now);
            }
        } else if (answer instanceof Claim.Refused refused) {
            bide(current, refused, now);
        }
        advance(now);
    }

    void claimFailed(Failure failure, long now) {
        Bid current = bid;
        if (current == null) {
            return;
        }
        current.inFlight = false;
        current.inDoubt |= failure.mayHaveRun();
        bid = null;
        if (current.queued || current.inDoubt || failure.kind() == Failure.Kind.REJECTED) {
            effects.release(current.release());
        }
        failAll(failure);
        advance(now);
    }

    void renewalEnded(Grant grant, Renewal renewal, long now) {
        loseIfOver(now);
        if (hold != null && hold.grant.equals(grant)) {
            switch (renewal) {
                case RENEWED -> {
                    grant.renewalConfirmed();
                    grant.seen(now);
                }
                case FORGOTTEN -> {
                    grant.renewalFailed(now);
                    reclaim(now);
                }
                case UNKNOWN -> grant.renewalFailed(now);
                case LOST -> lose("its key was removed from Redis", true);
            }
        }
        advance(now);
    }

    /** Some server has restarted or been replaced, and may not have what its predecessor granted. */
    void serverChanged(long now) {
        loseIfOver(now);
        reclaim(now);
        if (bid != null && bid.inFlight) {
            bid.serverChanged = true;
        }
        advance(now);
    }

    /** A reclaim waits for no replica, so it extends no validity. */
    void reclaimEnded(Grant grant, Renewal result, long now) {
        grant.reclaimsInFlight--;
        loseIfOver(now);
        if (hold != null && hold.grant.equals(grant)) {
            switch (result) {
                case RENEWED -> grant.seen(now);
                case UNKNOWN -> reclaim(now);
                case LOST, FORGOTTEN -> lose("its key was removed from Redis, or lost in a restart or failover", true);
            }
        }
        advance(now);
    }

    private void reclaim(long now) {
        if (hold != null) {
            hold.grant.reclaimsInFlight++;
            effects.reclaim(hold.grant, hold.grant.reclaimMillis(now));
        }
    }

    /** Redis says that the lock is free and it is this client's turn. */
    void woken(long now) {
        if (bid != null) {
            bid.woken = true;
            bid.retryNanos = Math.min(bid.retryNanos, now + outsiders.pauseWhenWokenNanos(now));
        }
        advance(now);
    }

    // Time

    /** Does whatever is due. Every event ends here, and it must be called again at {@link #dueNanos}. */
    void advance(long now) {
        loseIfOver(now);
        if (hold != null && now >= hold.grant.checkNanos()) {
            check(hold, now);
        }
        if (hold != null) {
            if (line.earliestDeadlineNanos() <= now) {
                turnAwayDueBy(now, localHolder(hold));
            }
        } else {
            pursue(now);
        }
        if (now >= waitWarningNanos()) {
            warnOfLongWait(now);
        }
    }

    long dueNanos() {
        long deadline = line.earliestDeadlineNanos();
        long due = waitWarningNanos();
        if (hold != null) {
            return Math.min(Math.min(due, deadline), Math.min(hold.endNanos(), hold.grant.checkNanos()));
        }
        if (line.isEmpty()) {
            return NEVER;
        }
        if (bid == null) {
            return Math.min(due, Math.min(deadline, nextBidNanos));
        }
        return Math.min(due, bid.inFlight ? overdueNanos() : Math.min(deadline, bid.retryNanos));
    }

    boolean isIdle() {
        return hold == null && bid == null && line.isEmpty();
    }

    Optional<Hold> hold() {
        return Optional.ofNullable(hold);
    }

    int waiters() {
        return line.size();
    }

    // Bidding

    private void bide(Bid refusedBid, Claim.Refused refusal, long now) {
        long retryNanos = now + outsiders.refused(refusal, now);
        lastHolder = refusal.holder();
        if (refusal.rival() == Claim.Rival.ON_QUORUM) {
            effects.release(refusedBid.release());
            bid = null;
            nextBidNanos = retryNanos;
        } else {
            refusedBid.queued = refusedBid.claim.stay();
            refusedBid.retryNanos = refusedBid.woken || !refusedBid.queued ? now : retryNanos;
        }
        turnAwayDueBy(refusedBid.claim.sentNanos(), refusal.holder());
    }

    private void pursue(long now) {
        if (bid != null && bid.inFlight) {
            if (now >= overdueNanos()) {
                line.removeDueBy(now - timeoutNanos(), waiter -> fail(waiter, OVERDUE));
            }
            return;
        }
        if (line.earliestDeadlineNanos() <= now - timeoutNanos()) {
            stallGraceNanos = now + timeoutNanos(); // This process stalled, and Redis has not been asked yet.
        }
        if (line.isEmpty()) {
            if (bid != null && (bid.queued || bid.inDoubt)) {
                effects.release(bid.release());
            }
            bid = null;
        } else if (bid == null) {
            if (now >= Math.min(nextBidNanos, line.earliestDeadlineNanos())) {
                bid = new Bid(claim(newOwner.get(), now));
            }
        } else if (now >= Math.min(bid.retryNanos, line.earliestDeadlineNanos())) {
            bid.claim = claim(bid.owner, now);
            bid.inFlight = true;
            bid.woken = false;
            bid.serverChanged = false;
        }
    }

    /** Returns when the first waiter stops waiting for the claim in flight. */
    private long overdueNanos() {
        return line.isEmpty() ? NEVER : Math.max(line.earliestDeadlineNanos() + timeoutNanos(), stallGraceNanos);
    }

    private Claim claim(String owner, long now) {
        Terms terms = line.first().terms;
        boolean block = terms.renewed() && (contended || line.size() > 1);
        Claim claim = new Claim(owner, terms, block ? 1 + Grant.MAX_HAND_OFFS : 1, line.anyWaitsBeyond(now), now);
        effects.claim(claim);
        return claim;
    }

    private void accept(Grant grant, long now) {
        contended = false;
        boolean wanted = !line.isEmpty() && line.first().terms.equals(grant.terms);
        if (wanted && now < grant.validUntilNanos()) {
            lateGrants = 0;
            admitFirst(grant, now);
            return;
        }
        effects.release(grant.release);
        if (wanted && ++lateGrants == MAX_LATE_GRANTS) {
            lateGrants = 0;
            Waiter first = line.first();
            line.remove(first);
            fail(
                    first,
                    Failure.unavailable("Redis takes longer to grant a lock than its lease of "
                            + grant.terms.leaseMillis() + " ms lasts. Use a longer lease."));
        }
    }

    // Holding

    private void admitFirst(Grant grant, long now) {
        Waiter first = line.first();
        line.remove(first);
        long limit =
                settings.maxHold().isPresent() ? now + settings.maxHold().get().toNanos() : NEVER;
        hold = new Hold(first, grant, now, limit);
        effects.decide(first, new Waiter.Admitted(hold));
    }

    private void check(Hold held, long now) {
        if (held.waiter.orphaned.getAsBoolean()) {
            lose("its thread died without unlocking", true);
        } else if (held.grant.terms.renewed()) {
            held.grant.renewalSent(now);
            effects.renew(held.grant);
            if (!held.warnedOfLength && now - held.startNanos >= LEASES_BEFORE_HOLD_WARNING * leaseNanos()) {
                held.warnedOfLength = true;
                effects.warn("has been held for " + NANOSECONDS.toMillis(now - held.startNanos) + " ms by "
                        + localHolder(held) + ". If holders can hang, set maxHold.");
            }
        } else {
            held.grant.scheduleCheckAfter(now);
            // A fixed lease must learn of a removed key too, or a later failover would have it put back.
            if (held.grant.reclaimsInFlight == 0) {
                reclaim(now);
            }
        }
    }

    private void loseIfOver(long now) {
        if (hold == null || now < hold.endNanos()) {
            return;
        }
        if (now < hold.grant.validUntilNanos()) {
            lose("it was held for longer than maxHold", true);
        } else if (hold.grant.terms.renewed()) {
            lose("it could not be renewed in time: this process stalled, or Redis was out of reach", true);
        } else {
            lose("its fixed lease of " + hold.grant.terms.leaseMillis() + " ms ran out", hold.grant.release.bury());
        }
    }

    private void lose(String reason, boolean release) {
        Hold lost = hold;
        if (lost == null) {
            return;
        }
        hold = null;
        lost.lossReason = reason;
        lost.status = Status.LOST;
        if (release) {
            effects.release(lost.grant.release);
        }
        effects.lost(lost);
    }

    private static String localHolder(Hold held) {
        return "thread '" + held.waiter.threadName + "' of " + Owners.describe(held.grant.release.owner());
    }

    // Waiters

    private void turnAwayDueBy(long time, String holder) {
        line.removeDueBy(time, waiter -> effects.decide(waiter, new Waiter.TurnedAway(holder)));
    }

    private void failAll(Failure failure) {
        line.removeDueBy(NEVER, waiter -> fail(waiter, failure));
    }

    private void fail(Waiter waiter, Failure failure) {
        effects.decide(waiter, new Waiter.Failed(failure));
    }

    /** A wait is reported once it has lasted a lease, and then each time its length has doubled. */
    private long waitWarningNanos() {
        if (line.isEmpty()) {
            return NEVER;
        }
        long arrived = line.first().arrivedNanos;
        return Math.max(arrived, waitWarnedNanos) + Math.max(leaseNanos(), waitWarnedNanos - arrived);
    }

    private void warnOfLongWait(long now) {
        waitWarnedNanos = now;
        String holder = hold != null ? localHolder(hold) : lastHolder;
        if (holder != null) {
            Waiter first = line.first();
            effects.warn("has kept thread '" + first.threadName + "' waiting for "
                    + NANOSECONDS.toMillis(now - first.arrivedNanos) + " ms. It is held by " + holder + ".");
        }
    }

    private long leaseNanos() {
        return settings.lease().toNanos();
    }

    private long timeoutNanos() {
        return settings.timeout().toNanos();
    }
}

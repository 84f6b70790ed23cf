package dev.latchkey.internal.lease;

import static dev.latchkey.internal.threads.Scheduler.NEVER;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.lock.LeaseKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The state machine of one caller's lease: it renews the {@link Grant}, has a lost key put back, and declares a loss. It
 * does no I/O and reads no clock. Each event comes with its time, and what must happen next goes to {@link Effects}.
 *
 * <pre>
 *   OPEN ---- close ----&gt; CLOSED
 *     |
 *     +------ lose -----&gt; LOST ---- close ----&gt; LOST_AND_CLOSED
 * </pre>
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>A lease ends before its grant is released, and an ended lease stays ended. It then ignores every event but
 *       {@link #close}.
 *   <li>Validity counts from when a confirmed request was sent, so it ends before Redis can expire the key.
 *   <li>A loss is announced once.
 * </ul>
 *
 * <p>Events run under the monitor of a {@link LeaseDriver}. Any thread may ask for the status and the validity.
 */
public final class LeaseState {
    private static final int LEASES_BEFORE_HOLD_WARNING = 10;

    /** What a lease asks of the world. No method may call back into a state machine. */
    public interface Effects {
        /** Must lead to one call of {@link LeaseEvents#renewalEnded}. */
        void renew(Grant grant);

        /** Must lead to one call of {@link LeaseEvents#reclaimEnded}, or on a quorum to none. */
        void reclaim(Grant grant, Reclaim reclaim);

        /** Sends a release, whose answer nobody needs. */
        void release(Release release);

        /** Tells the holder that its lease is lost. */
        void lost(LeaseState lease);

        /** Warns of a lease that has been open for unusually long. */
        void heldLong(LeaseState lease, long heldNanos);
    }

    /** What {@link #close} found. */
    public enum Closed {
        /** The lease was valid. The caller must now release its grant, or start another lease on it. */
        WHILE_VALID,
        /** The lease was lost, and its holder is to be told. */
        AFTER_LOSS,
        /** It had been closed before. */
        ALREADY
    }

    private enum Status {
        OPEN,
        LOST,
        LOST_AND_CLOSED,
        CLOSED
    }

    private final Grant grant;
    private final LeaseHolder holder;
    private final LeaseSettings settings;
    private final Effects effects;
    private final long token;
    private final long startNanos;
    private final long maxHoldEndNanos;

    /** A fixed lease needs an end of its own, since its grant may be a guest's, which is renewed, or have time to spare. */
    private final long fixedEndNanos;

    private final List<Runnable> lossCallbacks = new ArrayList<>(0);
    private final AtomicBoolean collected = new AtomicBoolean();

    private volatile Status status = Status.OPEN;
    private String lossReason = "";
    private boolean warnedOfLength;
    private boolean resigned;
    private long minimumHoldEndNanos;
    private Optional<Runnable> onEnd = Optional.empty();

    /** Starts a lease with the grant's next token. */
    public LeaseState(Grant grant, LeaseHolder holder, LeaseSettings settings, Effects effects, long now) {
        this.grant = grant;
        this.holder = holder;
        this.settings = settings;
        this.effects = effects;
        this.token = grant.takeToken();
        this.startNanos = now;
        this.maxHoldEndNanos = settings.maxHold().isPresent() && !isLeader()
                ? now + settings.maxHold().get().toNanos()
                : NEVER;
        LeaseTerms asked = holder.terms();
        this.fixedEndNanos = asked.renewed() ? NEVER : now + asked.validityNanos();
        this.minimumHoldEndNanos = now + MILLISECONDS.toNanos(asked.minimumHoldMillis());
    }

    // Questions

    /** Returns the grant that it uses. */
    public Grant grant() {
        return grant;
    }

    /** Returns what it is on. */
    public LeaseKind kind() {
        return grant.terms().kind();
    }

    /** Returns the caller that it was granted to. */
    public LeaseHolder holder() {
        return holder;
    }

    /** Names the holder for a message. */
    public String describeHolder() {
        return "thread '" + holder.threadName() + "' of " + OwnerIds.describe(grant.owner());
    }

    /** Returns its fencing token. */
    public long token() {
        return token;
    }

    /** Returns when it began. */
    public long startNanos() {
        return startNanos;
    }

    /** Returns whether it has been neither closed nor declared lost. */
    public boolean isOpen() {
        return status == Status.OPEN;
    }

    /** Returns whether it was declared lost before its holder closed it. */
    public boolean isLost() {
        Status seen = status;
        return seen == Status.LOST || seen == Status.LOST_AND_CLOSED;
    }

    /** Returns whether it is valid. False is not final while it is open, since a renewal may be about to be recorded. */
    public boolean isSurelyValid(long now) {
        return now < endNanos() && isOpen();
    }

    /** Returns when {@link #advance} must next be called, if it is open. */
    public long dueNanos() {
        return Math.min(endNanos(), grant.checkNanos());
    }

    /** Returns until when the name stays taken, which is its start if it has no minimum hold. */
    public long minimumHoldEndNanos() {
        return minimumHoldEndNanos;
    }

    /** Returns whether its loss was wanted, so that nobody but its holder need be told. */
    boolean hasResigned() {
        return resigned;
    }

    boolean isClosed() {
        Status seen = status;
        return seen == Status.CLOSED || seen == Status.LOST_AND_CLOSED;
    }

    String lossReason() {
        return lossReason;
    }

    long endNanos() {
        return Math.min(grant.validUntilNanos(), Math.min(maxHoldEndNanos, fixedEndNanos));
    }

    private boolean isLeader() {
        return kind() == LeaseKind.LEADER;
    }

    // Events from the holder and the client

    /**
     * Returns true to the first who asks. A caller that collects its new lease races with a closing client that takes it
     * back, and only one of them may have it.
     */
    public boolean collect() {
        return !collected.getAndSet(true);
    }

    /** Lets the name come free as soon as this lease ends. */
    public void dropMinimumHold() {
        minimumHoldEndNanos = startNanos;
    }

    /** Ends its grant, and returns the request to send. A lease that no caller has collected leaves no minimum hold. */
    public Release endGrant() {
        return grant.end(
                minimumHoldEndNanos > startNanos && collected.get() ? minimumHoldEndNanos : Release.NO_MINIMUM_HOLD);
    }

    /** Ends the lease at its holder's request. */
    public Closed close(long now) {
        loseIfOver(now);
        if (status == Status.OPEN) {
            status = Status.CLOSED;
            return Closed.WHILE_VALID;
        }
        if (status != Status.LOST) {
            return Closed.ALREADY;
        }
        status = Status.LOST_AND_CLOSED;
        if (!grant.terms().renewed() && !grant.hasEnded()) {
            effects.release(endGrant()); // The key was left to expire, and lives a little longer than the lease.
        }
        return Closed.AFTER_LOSS;
    }

    /**
     * Ends the lease as a loss, unless it has ended.
     *
     * @param reason completes "The lease was lost because"
     * @param release false to leave the key to expire
     */
    public void lose(String reason, boolean release) {
        if (!isOpen()) {
            return;
        }
        lossReason = reason;
        status = Status.LOST;
        if (release) {
            effects.release(endGrant());
        }
        effects.lost(this);
    }

    /** Ends a leader's term, which its holder sees as a loss. */
    void resign(String reason) {
        resigned |= isOpen();
        lose(reason, true);
    }

    /** The client is closing. That ends a lease which nobody could close: the closing thread's, or a dead thread's. */
    public void shutDown(Thread closer) {
        if (holder.blockedOn(closer) || holder.hasDied()) {
            lose("its client was closed", true);
        }
    }

    /**
     * The closing client waits no longer. A leader resigns. Any other key is left to expire, since a caller that has the lease
     * may be at work.
     */
    public void stopWaitingForHolder() {
        if (isLeader()) {
            resign("its client was closed");
        } else if (isOpen()) {
            boolean hadNoCaller = collect();
            if (hadNoCaller) {
                dropMinimumHold();
            }
            lose("its client was closed, and it was still open after shutdownWait", hadNoCaller);
        }
    }

    void addLossCallback(Runnable callback) {
        lossCallbacks.add(callback);
    }

    List<Runnable> takeLossCallbacks() {
        List<Runnable> callbacks = List.copyOf(lossCallbacks);
        lossCallbacks.clear();
        return callbacks;
    }

    void whenEnded(Runnable action) {
        onEnd = Optional.of(action);
    }

    Optional<Runnable> takeEndAction() {
        Optional<Runnable> action = onEnd;
        onEnd = Optional.empty();
        return action;
    }

    // Events from Redis

    /** A renewal has ended. An earlier lease may have sent it, and it counts if that lease had the same grant. */
    public void renewalEnded(Grant renewed, Renewal result, long now) {
        if (!isStillUsing(renewed, now)) {
            return;
        }
        switch (result) {
            case RENEWED -> grant.renewalConfirmed(now);
            case FORGOTTEN -> {
                grant.renewalFailed(now);
                reclaim(now);
            }
            case UNKNOWN -> grant.renewalFailed(now);
            case LOST -> lose("its key was removed from Redis", true);
        }
    }

    /** Some server has restarted or been replaced, or has said that the key was removed by force. */
    public void serverChanged(long now) {
        if (isStillUsing(grant, now)) {
            grant.repeatHostsRelease().ifPresent(effects::release);
            reclaim(now);
        }
    }

    /** As {@link #renewalEnded}, for a reclaim. That waits for no replica, so it extends no validity. */
    public void reclaimEnded(Grant reclaimed, Renewal result, long now) {
        if (!isStillUsing(reclaimed, now)) {
            return;
        }
        grant.reclaimEnded();
        switch (result) {
            case RENEWED -> grant.seen(now);
            case UNKNOWN -> reclaim(now);
            case LOST, FORGOTTEN -> lose("its key was removed from Redis, or lost in a restart or failover", true);
        }
    }

    /** Declares a loss that is due first, so that a late answer cannot revive a lease whose time has run out. */
    private boolean isStillUsing(Grant other, long now) {
        loseIfOver(now);
        return isOpen() && grant.equals(other);
    }

    private void reclaim(long now) {
        effects.reclaim(grant, grant.startReclaim(now));
    }

    // Time

    /** Does whatever is due. */
    public void advance(long now) {
        loseIfOver(now);
        if (now < grant.checkNanos() || !isOpen()) {
            return;
        }
        if (holder.hasDied()) {
            lose("its thread died without unlocking", true);
        } else if (grant.terms().renewed()) {
            grant.renewalSent(now);
            effects.renew(grant);
            warnIfHeldLong(now - startNanos);
        } else {
            grant.scheduleCheckAfter(now);
            // A fixed lease must learn of a removed key too, or a later failover would have it put back.
            if (!grant.isReclaiming()) {
                reclaim(now);
            }
        }
    }

    /** Declares the loss if the lease's time has run out. */
    public void loseIfOver(long now) {
        if (now < endNanos() || !isOpen()) {
            return;
        }
        boolean renewed = grant.terms().renewed();
        if (now >= fixedEndNanos || (!renewed && now >= grant.validUntilNanos())) {
            lose(
                    "its fixed lease of " + holder.terms().leaseMillis() + " ms ran out",
                    renewed || !grant.expiresCleanly());
        } else if (now < grant.validUntilNanos()) {
            lose("it was held for longer than maxHold", true);
        } else {
            lose("it could not be renewed in time: this process stalled, or Redis was out of reach", true);
        }
    }

    private void warnIfHeldLong(long heldNanos) {
        if (!warnedOfLength
                && !isLeader()
                && heldNanos >= LEASES_BEFORE_HOLD_WARNING * settings.lease().toNanos()) {
            warnedOfLength = true;
            effects.heldLong(this, heldNanos);
        }
    }
}

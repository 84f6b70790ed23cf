package dev.latchkey.internal.lock;

import dev.latchkey.internal.lease.Grant;
import dev.latchkey.internal.lease.LeaseSettings;
import dev.latchkey.internal.lease.LeaseState;
import dev.latchkey.internal.lease.Renewal;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.waiting.Claim;
import dev.latchkey.internal.waiting.ClaimPacing;
import dev.latchkey.internal.waiting.WaitEvents;
import dev.latchkey.internal.waiting.WaitState;
import dev.latchkey.internal.waiting.Waiter;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The state machine of one exclusive lock in one client. It joins a {@link WaitState} to at most one open {@link LeaseState},
 * and adds the rules that make a lock exclusive. It does no I/O, reads no clock and starts no thread: each method is an event
 * with its time, and what must happen next goes to the effects. {@link LockDriver} calls it under a monitor.
 *
 * <pre>
 *            a waiter arrives               Redis grants
 *   idle  ---------------------&gt;  claiming -------------&gt;  holding --+ closed in time, and a
 *    ^                            |  ^  ^                    |   ^    | waiter is here: hand-off
 *    |       nobody waits         |  |  |  closed or lost:   |   +----+
 *    +----------------------------+--+  +---- release -------+
 *                     refused: wait for a wake-up or the next poll
 * </pre>
 *
 * <p>Invariants, beside those of the two parts:
 *
 * <ul>
 *   <li>There is a claim or an open lease, never both. While a lease is open, waiters wait without asking Redis.
 *   <li>A lease has ended before its successor starts.
 *   <li>Every grant is released, except that a fixed lease which ran its course just expires, and so does a lease that
 *       outlasts its client, since its holder may still be at work.
 * </ul>
 */
final class LockState implements WaitEvents {
    /** After a lease as short as this, the next is likely to be too, so the waiter after next is woken ahead of its turn. */
    private static final long BRIEF_LEASE_NANOS = 60_000;

    private final HandOffPolicy handOffs = new HandOffPolicy();
    private final WaitState waiting;
    private final WaitState.Effects effects;

    /** The latest lease, which may have ended. */
    private @Nullable LeaseState lease;

    LockState(LeaseSettings settings, Supplier<String> newOwner, ClaimPacing pacing, WaitState.Effects effects) {
        this.waiting = new WaitState(settings, newOwner, pacing, handOffs, effects);
        this.effects = effects;
    }

    // Events from callers

    @Override
    public void arrive(Waiter waiter, long now) {
        if (isIdle()) {
            effects.alert(waiter);
        }
        waiting.add(waiter, now);
        advance(now);
    }

    @Override
    public void abandon(Waiter waiter, long now) {
        LeaseState open = openLease();
        if (!waiting.remove(waiter) && open != null && open.holder().equals(waiter)) {
            close(open, now);
        }
        advance(now);
    }

    @Override
    public boolean close(LeaseState closing, long now) {
        if (lease != null) {
            lease.loseIfOver(now);
        }
        LeaseState.Closed closed = closing.close(now);
        if (closed == LeaseState.Closed.WHILE_VALID) {
            handOffOrRelease(closing, now);
        }
        advance(now);
        return closed == LeaseState.Closed.AFTER_LOSS;
    }

    private void handOffOrRelease(LeaseState closed, long now) {
        Grant grant = closed.grant();
        if (waiting.size() > 0 && handOffs.allows(grant, waiting.first(), now)) {
            lease = waiting.admitFirst(grant, now);
            if (now - closed.startNanos() < BRIEF_LEASE_NANOS && waiting.size() > 0) {
                effects.alert(waiting.first());
            }
        } else {
            handOffs.released(waiting.size());
            waiting.release(grant, now);
        }
    }

    /** The key of this owner is about to be removed by force. Returns whether the open lease here has that owner. */
    boolean forced(String owner, long now) {
        LeaseState open = openLease();
        boolean ours = false;
        if (open != null && open.grant().owner().equals(owner)) {
            open.lose("it was removed by forceUnlock", true);
            ours = true;
        }
        advance(now);
        return ours;
    }

    @Override
    public void shutDown(Thread closer) {
        if (lease != null) {
            lease.shutDown(closer);
        }
        waiting.shutDown();
    }

    // Events from Redis

    @Override
    public void answered(Claim.Answer answer, boolean resent, long now) {
        if (!waiting.isClaiming()) {
            return; // The client is closing, and has already released the claim.
        }
        if (answer instanceof Claim.Granted) {
            handOffs.granted();
        }
        lease = waiting.answered(answer, resent, now);
        advance(now);
    }

    @Override
    public void claimFailed(Failure failure, long now) {
        if (waiting.isClaiming()) {
            waiting.claimFailed(failure);
            advance(now);
        }
    }

    @Override
    public void woken(long now) {
        waiting.woken(now);
        advance(now);
    }

    @Override
    public void renewalEnded(Grant grant, Renewal result, long now) {
        if (lease != null) {
            lease.renewalEnded(grant, result, now);
        }
        advance(now);
    }

    @Override
    public void reclaimEnded(Grant grant, Renewal result, long now) {
        if (lease != null) {
            lease.reclaimEnded(grant, result, now);
        }
        advance(now);
    }

    @Override
    public void serverChanged(long now) {
        if (lease != null) {
            lease.serverChanged(now);
        }
        waiting.serverChanged();
        advance(now);
    }

    // Time

    @Override
    public void advance(long now) {
        if (lease != null) {
            lease.advance(now);
        }
        waiting.advance(openLease(), now);
    }

    @Override
    public long dueNanos() {
        LeaseState open = openLease();
        return open == null ? waiting.dueNanos(false) : Math.min(open.dueNanos(), waiting.dueNanos(true));
    }

    @Override
    public boolean isIdle() {
        return openLease() == null && !waiting.isClaiming() && waiting.size() == 0;
    }

    @Override
    public List<LeaseState> openLeases() {
        LeaseState open = openLease();
        return open == null ? List.of() : List.of(open);
    }

    @Override
    public int waiters() {
        return waiting.size();
    }

    private @Nullable LeaseState openLease() {
        return lease != null && lease.isOpen() ? lease : null;
    }
}

package dev.latchkey.internal.lock;

import dev.latchkey.internal.lease.Grant;
import dev.latchkey.internal.lease.LeaseSettings;
import dev.latchkey.internal.lease.LeaseState;
import dev.latchkey.internal.lease.MinimumHolds;
import dev.latchkey.internal.lease.Mode;
import dev.latchkey.internal.lease.OpenLeases;
import dev.latchkey.internal.lease.Reclaim;
import dev.latchkey.internal.lease.Release;
import dev.latchkey.internal.lease.Renewal;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.waiting.Claim;
import dev.latchkey.internal.waiting.ClaimPacing;
import dev.latchkey.internal.waiting.WaitEvents;
import dev.latchkey.internal.waiting.WaitState;
import dev.latchkey.internal.waiting.Waiter;
import dev.latchkey.lock.LeaseKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The state machine of one key in one client: a lock with its readers, or a semaphore. It joins a {@link WaitState} to the open
 * {@link LeaseState}s, and decides who may hold beside whom. It does no I/O, reads no clock and starts no thread: each method
 * is an event with its time, and what must happen next goes to the effects. {@link LockDriver} calls it under a monitor.
 *
 * <p>Each sharer, which is a reader or the holder of a permit, has a grant of its own. Redis decides when there is room
 * for it. An exclusive grant, a writer's or a leader's, goes through these states:
 *
 * <pre>
 *                                +-----+ closed in time, and a writer is next: hand-off
 *                                v     |
 *   claiming --- granted ---&gt;   holding -------- closed or lost --------&gt; released
 *                                |   ^                                       ^
 *            closed in time, and |   | the guests have left in time          |
 *            readers are next    v   |                                       |
 *                               hosting ------ the time is up, or no --------+
 *                                              writer is next
 * </pre>
 *
 * <p>Readers that are let in under an exclusive grant are its guests, as is the read lease of the writer itself. See
 * {@link Grant}. Invariants, beside those of the parts:
 *
 * <ul>
 *   <li>While an exclusive grant is holding or hosting, there is no claim, and waiters wait without asking Redis.
 *   <li>A writer starts only when no other lease is open. The only leases that start beside it are its own readers.
 *   <li>Every grant is released, except that a fixed lease which ran its course just expires, and so does a lease that
 *       outlasts its client, since its holder may still be at work. A guest that leaves before its host needs no release.
 * </ul>
 */
final class LockState implements WaitEvents {
    /** After a lease as short as this, the next is likely to be too, so the waiter after next is woken ahead of its turn. */
    private static final long BRIEF_LEASE_NANOS = 60_000;

    private final HandOffPolicy handOffs;
    private final OpenLeases sharers = new OpenLeases();
    private final MinimumHolds minimumHolds;
    private final WaitState waiting;
    private final WaitState.Effects effects;

    /** The latest exclusive lease, a writer's or a leader's, which may have ended. */
    private @Nullable LeaseState writer;

    /** The exclusive grant that has guests and no writer, and is kept for the writer that is next. */
    private @Nullable Grant hosting;

    LockState(
            LeaseSettings settings,
            Function<Mode, String> newOwner,
            ClaimPacing pacing,
            Semaphore roomForMinimumHolds,
            WaitState.Effects effects) {
        this.handOffs = new HandOffPolicy(settings);
        this.waiting = new WaitState(settings, newOwner, pacing, handOffs, effects);
        this.minimumHolds = new MinimumHolds(roomForMinimumHolds, effects);
        this.effects = effects;
    }

    // Events from callers

    @Override
    public void arrive(Waiter waiter, long now) {
        if (isIdle()) {
            effects.alert(waiter);
        }
        waiting.add(waiter, now);
        if (writer != null && waiter.isUnder(writer) && writer.isSurelyValid(now)) {
            admitOwnReader(waiter, writer, now);
        }
        advance(now);
    }

    /** The reader has the writer's token, or on a fenced resource it would shut that writer out. */
    private void admitOwnReader(Waiter waiter, LeaseState host, long now) {
        LeaseState reader = waiting.admit(waiter, host.grant().addGuest(host.token(), now), now);
        if (host.grant().isReclaiming()) {
            reader.serverChanged(now);
        }
        started(reader);
    }

    @Override
    public void abandon(Waiter waiter, long now) {
        LeaseState lease = waiter.lease();
        if (!waiting.remove(waiter) && lease != null && lease.isOpen()) {
            lease.dropMinimumHold();
            minimumHolds.forget(lease.grant());
            close(lease, now);
        }
        advance(now);
    }

    @Override
    public boolean close(LeaseState closing, long now) {
        if (writer != null) {
            writer.loseIfOver(now);
        }
        LeaseState.Closed closed = closing.close(now);
        if (closing.kind().isShared()) {
            sharers.update(closing);
        }
        if (closed == LeaseState.Closed.WHILE_VALID) {
            switch (closing.kind()) {
                case EXCLUSIVE, LEADER -> writerLeft(closing, now);
                case READ, PERMIT -> sharerLeft(closing, now);
            }
        }
        advance(now);
        return closed == LeaseState.Closed.AFTER_LOSS;
    }

    private void writerLeft(LeaseState closed, long now) {
        if (closed.minimumHoldEndNanos() > now || !handOff(closed.grant(), now)) {
            releaseExclusive(closed.endGrant(), now);
        } else if (hosting == null && now - closed.startNanos() < BRIEF_LEASE_NANOS && waiting.size() > 0) {
            effects.alert(waiting.first());
        }
    }

    /** Lets in those who are next under an exclusive grant that has no writer. Returns false if it is to be released. */
    private boolean handOff(Grant grant, long now) {
        hosting = null;
        while (waiting.size() > 0 && handOffs.allowsGuest(grant, waiting.first(), now)) {
            started(waiting.admit(waiting.first(), grant.addGuest(grant.takeToken(), now), now));
        }
        if (waiting.size() == 0 || !handOffs.allows(grant, waiting.first(), now)) {
            return false;
        }
        if (!grant.hasGuests()) {
            started(waiting.admit(waiting.first(), grant, now));
            return true;
        }
        // No lease would hear the answer to a reclaim, and the next writer could start on a key that has gone.
        hosting = grant.isReclaiming() ? null : grant;
        return hosting != null;
    }

    private void releaseExclusive(Release release, long now) {
        hosting = null;
        handOffs.released(waiting.size());
        waiting.release(release, now);
    }

    private void sharerLeft(LeaseState closed, long now) {
        Grant grant = closed.grant();
        if (waiting.size() > 0 && handOffs.allows(grant, waiting.first(), now)) {
            started(waiting.admit(waiting.first(), grant, now));
            return;
        }
        Release release = closed.endGrant();
        if (!grant.isUnknownToRedis()) {
            handOffs.released(waiting.size());
            effects.release(release);
            if (closed.kind() == LeaseKind.PERMIT || sharers.size() == 0) {
                // The claims follow the release in the same call, and need not wait for its message.
                waiting.woken(now);
            }
        }
    }

    private void started(LeaseState lease) {
        if (lease.kind().isShared()) {
            sharers.update(lease);
        } else {
            writer = lease;
        }
        minimumHolds.watch(lease);
    }

    @Override
    public void revoked(LeaseState lease, long now) {
        if (lease.kind().isShared()) {
            sharers.update(lease);
        }
        advance(now);
    }

    /** The holds of these owners are about to be removed by force. Returns whether an open lease here has one of them. */
    boolean forced(Set<String> owners, long now) {
        boolean ours = openLeases().stream()
                .anyMatch(lease -> owners.contains(lease.grant().owner()));
        tellAll(lease -> {
            if (owners.contains(lease.grant().owner())) {
                lease.dropMinimumHold();
                minimumHolds.forget(lease.grant());
                lease.lose("it was removed by forceUnlock", true);
            }
        });
        advance(now);
        return ours;
    }

    @Override
    public void shutDown(Thread closer, long now) {
        stopHosting(now);
        tellAll(lease -> lease.shutDown(closer));
        waiting.shutDown();
    }

    // Events from Redis

    @Override
    public void answered(Claim claim, Claim.Answer answer, boolean resent, long now) {
        if (answer instanceof Claim.Granted) {
            handOffs.granted();
        }
        LeaseState lease = waiting.answered(claim, answer, resent, now);
        if (lease != null) {
            if (!lease.kind().isShared() && sharers.size() > 0) {
                sharers.tellAll(reader -> reader.lose("its key was removed from Redis", true));
            }
            started(lease);
        }
        advance(now);
    }

    @Override
    public void claimFailed(Claim claim, Failure failure, long now) {
        waiting.claimFailed(claim, failure);
        advance(now);
    }

    @Override
    public void woken(long now) {
        waiting.woken(now);
        advance(now);
    }

    @Override
    public void renewalEnded(Grant grant, Renewal result, long now) {
        tell(grant, lease -> lease.renewalEnded(grant, result, now));
        advance(now);
    }

    @Override
    public void reclaimEnded(Grant grant, Reclaim reclaim, Renewal result, long now) {
        tell(grant, lease -> lease.reclaimEnded(grant, result, now));
        minimumHolds.reclaimEnded(grant, reclaim, result, now);
        advance(now);
    }

    @Override
    public void serverChanged(long now) {
        stopHosting(now);
        tellAll(lease -> lease.serverChanged(now));
        minimumHolds.serverChanged(now);
        waiting.serverChanged();
        advance(now);
    }

    private void stopHosting(long now) {
        if (hosting != null) {
            releaseExclusive(hosting.end(Release.NO_MINIMUM_HOLD), now);
        }
    }

    private void tell(Grant grant, Consumer<LeaseState> event) {
        if (writer != null) {
            event.accept(writer);
        }
        sharers.tell(grant, event);
    }

    /** The writer comes first: if Redis has lost its key, a guest's reclaim would put back a shared one. */
    private void tellAll(Consumer<LeaseState> event) {
        if (writer != null) {
            event.accept(writer);
        }
        sharers.tellAll(event);
    }

    // Time

    @Override
    public void advance(long now) {
        if (writer != null) {
            writer.advance(now);
        }
        sharers.advance(now);
        minimumHolds.advance(now);
        advanceHosting(now);
        int waiters = waiting.size();
        waiting.advance(blocker(), room(), now);
        if (waiting.size() < waiters) {
            advance(now); // Another may be first now, and whom a grant is kept for and who has room depend on that.
        }
    }

    private void advanceHosting(long now) {
        Grant host = hosting;
        if (host != null && !handOff(host, now)) {
            releaseExclusive(host.end(Release.NO_MINIMUM_HOLD), now);
        }
    }

    @Override
    public long dueNanos() {
        LeaseState open = openWriter();
        long exclusiveNanos =
                open != null ? open.dueNanos() : hosting != null ? handOffs.endNanos(hosting) : Scheduler.NEVER;
        return Math.min(
                Math.min(exclusiveNanos, waiting.dueNanos(blocker() != null)),
                Math.min(sharers.dueNanos(), minimumHolds.dueNanos()));
    }

    // Questions

    /** Returns a lease here that keeps the first waiter out, where Redis need not know of that waiter yet. */
    private @Nullable LeaseState blocker() {
        LeaseState open = openWriter();
        if (open != null) {
            return open;
        }
        return hosting != null || room() == 0 ? sharers.first() : null;
    }

    /** A writer has room beside readers, since it needs its place in Redis's queue to hold back later ones. */
    private int room() {
        if (waiting.size() == 0) {
            return 0;
        }
        Mode mode = waiting.first().terms().mode();
        if (mode.kind() != LeaseKind.PERMIT) {
            return mode.kind() == LeaseKind.READ ? Integer.MAX_VALUE : 1;
        }
        // If the holders here have another number of permits, Redis is to say what follows from that.
        LeaseState oldest = sharers.first();
        boolean sameNumber = oldest != null && oldest.grant().terms().mode().equals(mode);
        int free = Math.max(0, mode.permits() - sharers.size());
        return free == 0 && !sameNumber ? 1 : free;
    }

    @Override
    public boolean isIdle() {
        return openWriter() == null
                && sharers.size() == 0
                && !waiting.isClaiming()
                && waiting.size() == 0
                && minimumHolds.dueNanos() == Scheduler.NEVER;
    }

    @Override
    public List<LeaseState> openLeases() {
        List<LeaseState> open = new ArrayList<>(sharers.list());
        if (writer != null && writer.isOpen()) {
            open.add(writer);
        }
        return open;
    }

    @Override
    public int waiters() {
        return waiting.size();
    }

    private @Nullable LeaseState openWriter() {
        return writer != null && writer.isOpen() ? writer : null;
    }
}

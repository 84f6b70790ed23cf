package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.lease.DetachedOwnerIds;
import dev.latchkey.internal.lease.LeaseTerms;
import dev.latchkey.internal.lease.Release;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Receiver;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.threads.Scheduler;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/**
 * One client's waits for detached leases. Each has its own place in Redis's queue, which it keeps by claiming again, because a
 * grant is for one id and cannot pass to another waiter.
 *
 * <p>Only the oldest wait for a key answers a wake-up or watches for an expiry, so a release costs a few claims however many
 * wait. If Redis has another of them first, its refusal says so. A wait changes its state only on the timer's thread.
 */
final class DetachedWaits {
    private final ScriptRunner runner;
    private final LockStore store;
    private final Scheduler scheduler;
    private final BooleanSupplier hearsWakeUps;
    private final Set<Wait> open = ConcurrentHashMap.newKeySet();

    /** For each key, the waits by owner id, oldest first. */
    private final Map<String, Map<String, Wait>> byKey = new HashMap<>();

    private volatile boolean closed;

    DetachedWaits(ScriptRunner runner, LockStore store, BooleanSupplier hearsWakeUps) {
        this.runner = runner;
        this.store = store;
        this.scheduler = runner.scheduler();
        this.hearsWakeUps = hearsWakeUps;
    }

    int size() {
        return open.size();
    }

    /** Returns the last answer, which is a refusal if the time ran out. It comes on the timer's thread, and may be cancelled. */
    CompletableFuture<DetachedCalls.Answer> start(DetachedCalls lease, LeaseTerms terms, long waitNanos) {
        Wait wait = new Wait(lease, terms, scheduler.nowNanos() + waitNanos);
        open.add(wait);
        scheduler.after(0, wait::begin);
        var unused = wait.result.whenComplete((answer, failure) -> scheduler.after(0, wait::end));
        if (closed) {
            wait.fail(Failure.CLOSED);
        }
        return wait.result;
    }

    /** The lock at this key may be free. */
    void freed(String key) {
        scheduler.after(0, () -> wakeOldest(key));
    }

    /** Fails the waits and gives up their places at once, since the timer is about to stop. */
    void close() {
        closed = true;
        for (Wait wait : open) {
            wait.fail(Failure.CLOSED);
            wait.leaveQueue(true);
        }
    }

    private Map<String, Wait> waitsFor(String key) {
        return byKey.getOrDefault(key, Map.of());
    }

    private void wakeOldest(String key) {
        waitsFor(key).values().stream().findFirst().ifPresent(Wait::claim);
    }

    private final class Wait {
        private final CompletableFuture<DetachedCalls.Answer> result = new CompletableFuture<>();
        private final String owner = DetachedOwnerIds.newWaiter();
        private final DetachedCalls lease;
        private final LeaseTerms terms;
        private final long deadlineNanos;

        private Scheduler.Alarm alarm = () -> {};
        private boolean inFlight;
        private boolean queued;

        /** A wake-up overtook the answer in flight, so a refusal is already out of date. */
        private boolean woken;

        /** Some copy of a claim was never answered, and may yet run. */
        private boolean inDoubt;

        Wait(DetachedCalls lease, LeaseTerms terms, long deadlineNanos) {
            this.lease = lease;
            this.terms = terms;
            this.deadlineNanos = deadlineNanos;
        }

        void begin() {
            byKey.computeIfAbsent(lease.key(), key -> new LinkedHashMap<>()).put(owner, this);
            claim();
        }

        void claim() {
            woken = inFlight;
            if (inFlight || result.isDone()) {
                return;
            }
            alarm.cancel();
            inFlight = true;
            boolean stays = scheduler.nowNanos() < deadlineNanos;
            runner.run(
                    lease.claim(owner, terms.leaseMillis(), stays),
                    Receiver.of(
                            reply -> {
                                DetachedCalls.Answer answer = DetachedCalls.read(reply);
                                boolean resent = reply.resent();
                                scheduler.after(0, () -> answered(answer, stays, resent));
                            },
                            this::fail));
        }

        private void answered(DetachedCalls.Answer answer, boolean stays, boolean resent) {
            inFlight = false;
            inDoubt |= resent;
            queued = stays && answer instanceof DetachedCalls.Refused;
            long nanosLeft = deadlineNanos - scheduler.nowNanos();
            if (!(answer instanceof DetachedCalls.Refused refusal) || nanosLeft <= 0 || result.isDone()) {
                result.complete(answer);
                return;
            }
            alarm = scheduler.after(woken ? 0 : Math.min(nanosLeft, pauseNanos(refusal)), this::claim);
            Wait whoseTurn = waitsFor(lease.key()).get(refusal.rival());
            if (whoseTurn != null) {
                whoseTurn.claim();
            }
        }

        private long pauseNanos(DetachedCalls.Refused refusal) {
            boolean isOldest = equals(waitsFor(lease.key()).values().iterator().next());
            return MILLISECONDS.toNanos(
                    isOldest
                            ? ClaimRequest.pauseMillis(
                                    refusal.rival(), refusal.millisLeft(), hearsWakeUps.getAsBoolean())
                            : ClaimRequest.POLL_MILLIS);
        }

        /** The claim stays in flight as far as {@link #end} knows, so it leaves a tombstone. */
        void fail(Failure failure) {
            result.completeExceptionally(DetachedCalls.claimException(failure));
        }

        void end() {
            alarm.cancel();
            if (queued || inFlight || inDoubt) {
                leaveQueue(inFlight || inDoubt);
            }
            open.remove(this);
            byKey.computeIfPresent(lease.key(), (key, waits) -> {
                waits.remove(owner);
                return waits.isEmpty() ? null : waits;
            });
            wakeOldest(lease.key()); // It may be new in that role, or have a new holder's expiry to learn.
        }

        /** This frees no lock, because a holder's id differs from its waiter's. */
        void leaveQueue(boolean tombstone) {
            var unused = store.release(lease.keys(), new Release(owner, terms, tombstone));
            store.flush(lease.keys());
        }
    }
}

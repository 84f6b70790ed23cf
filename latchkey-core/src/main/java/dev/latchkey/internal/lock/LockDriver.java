package dev.latchkey.internal.lock;

import dev.latchkey.OverloadedException;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.lock.LeaseLostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Connects one {@link LockState} to threads, the clock and Redis.
 *
 * <p>Callers' threads, the I/O threads and the timer all come through {@link #step}, which runs one event under this
 * object's monitor. Requests to Redis are queued under the monitor, so they keep the order of the decisions. Whatever
 * could run other code (sending, waking a waiter, logging) happens after the monitor is released.
 *
 * <p>A driver exists only while its lock is in use here. Once idle it retires from the client's table, and takes no new
 * waiter.
 */
final class LockDriver implements LockState.Effects {
    private static final Logger LOG = LoggerFactory.getLogger(LockDriver.class);
    private static final int MAX_WAITERS = 100_000;
    private static final CompletableFuture<?> NO_RELEASE = CompletableFuture.completedFuture(true);

    final String name;
    private final LockKeys keys;
    private final LockClient client;
    private final Outsiders outsiders;
    private final LockState state;

    private List<Runnable> afterwards = new ArrayList<>();
    private boolean hasRequests;
    private CompletableFuture<?> releaseOfThisStep = NO_RELEASE;
    private Scheduler.@Nullable Alarm alarm;
    private long alarmNanos = Scheduler.NEVER;
    private boolean retired;

    LockDriver(String name, LockClient client, Outsiders outsiders) {
        this.name = name;
        this.keys = client.keys(name);
        this.client = client;
        this.outsiders = outsiders;
        this.state = new LockState(client.settings, client.owners, outsiders, this);
    }

    /** Returns false if this driver has retired, and the caller must fetch a new one. */
    boolean enqueue(Waiter waiter) {
        return query(now -> {
            if (retired) {
                return false;
            }
            if (state.waiters() >= MAX_WAITERS) {
                throw new OverloadedException(
                        "Lock '" + name + "' already has 100,000 waiters in this client. Try again later.");
            }
            if (client.isClosed()) {
                decide(waiter, new Waiter.Failed(Failure.CLOSED));
            } else {
                state.arrive(waiter, now);
            }
            return true;
        });
    }

    /** Returns a future that completes when the release, if one is needed, has had its first try. */
    CompletableFuture<?> abandon(Waiter waiter) {
        return query(now -> {
            state.abandon(waiter, now);
            return releaseOfThisStep;
        });
    }

    void revoke(Hold hold, String reason) {
        step(now -> state.revoke(hold, reason, !client.hasStoppedWaiting(), now));
    }

    boolean isValid(Hold hold) {
        if (hold.isSurelyValid(client.scheduler.nowNanos())) {
            return true;
        }
        if (hold.status == Hold.Status.OPEN) {
            step(state::advance); // Declares the loss first, so that a late renewal cannot undo this answer.
        }
        return hold.status == Hold.Status.OPEN;
    }

    void onLost(Hold hold, Runnable callback) {
        step(now -> {
            state.advance(now);
            if (hold.status == Hold.Status.OPEN) {
                hold.onLost.add(callback);
            } else if (hold.isLost()) {
                afterwards.add(() -> client.callbacks.execute(callback));
            }
        });
    }

    /** A hold that has ended here, and whose release may still be on its way. */
    record Closing(LockDriver driver, Hold hold, boolean lost, CompletableFuture<?> release) {
        /** Lets a caller's next step find the lock free, unless waiting would make the callback pool grow. */
        void awaitRelease() {
            if (!release.isDone()) {
                driver.client.callbacks.waitIfAffordable(() -> driver.client.spinner.join(release));
            }
        }

        void throwIfLost() {
            if (lost) {
                throw driver.lostException(hold);
            }
        }
    }

    Closing startClosing(Hold hold) {
        boolean first = hold.status == Hold.Status.OPEN || hold.status == Hold.Status.LOST;
        Closing closing = query(now -> {
            boolean lost = state.close(hold, now);
            return new Closing(this, hold, lost, lost ? NO_RELEASE : releaseOfThisStep);
        });
        if (first) {
            client.audience.tell(listener ->
                    listener.holdEnded(name, Duration.ofNanos(client.scheduler.nowNanos() - hold.startNanos)));
        }
        return closing;
    }

    LeaseLostException lostException(Hold hold) {
        return new LeaseLostException("The lease on lock '" + name + "' was lost because " + hold.lossReason
                + ". Another may have held the lock since, so check what was written without fencing.");
    }

    boolean forced(String owner) {
        return query(now -> state.forced(owner, now));
    }

    void woken() {
        step(state::woken);
    }

    void serverChanged() {
        step(state::serverChanged);
    }

    /** Returns the present hold, unless the calling thread took it. */
    Optional<Hold> holdOfAnotherThread() {
        return query(now -> state.hold().filter(hold -> !Thread.currentThread().equals(hold.waiter.taker)));
    }

    /** Must run on the closing thread. */
    void shutDown() {
        step(now -> state.shutDown(Thread.currentThread()));
    }

    void stopWaitingForHolder() {
        step(now -> state.stopWaitingForHolder());
    }

    private void step(LongConsumer event) {
        var unused = query(now -> {
            event.accept(now);
            return true;
        });
    }

    private <T> T query(LongFunction<T> event) {
        T result;
        boolean send;
        List<Runnable> actions = List.of();
        synchronized (this) {
            long now = client.scheduler.nowNanos();
            result = event.apply(now);
            keepTime(now);
            send = hasRequests;
            hasRequests = false;
            releaseOfThisStep = NO_RELEASE;
            if (!afterwards.isEmpty()) {
                actions = afterwards;
                afterwards = new ArrayList<>();
            }
        }
        if (send) {
            client.store.flush(keys);
        }
        actions.forEach(Runnable::run);
        return result;
    }

    /** An alarm that is too early is left alone: it costs one idle event, where moving it costs every hand-off. */
    private void keepTime(long now) {
        long due = state.dueNanos();
        boolean idle = state.isIdle();
        if (alarm != null && (idle || due < alarmNanos)) {
            alarm.cancel();
            alarm = null;
        }
        if (idle) {
            if (!retired && outsiders.knowsOfAnotherProgram(now)) {
                client.remember(name, outsiders);
            }
            retired = true;
            client.retire(this);
        } else if (alarm == null && due != Scheduler.NEVER) {
            alarmNanos = due;
            alarm = client.scheduler.after(due - now, () -> ring(due));
        }
    }

    private void ring(long due) {
        step(now -> {
            if (due == alarmNanos) {
                alarm = null;
            }
            state.advance(now);
        });
    }

    @Override
    public void claim(Claim claim) {
        hasRequests = true;
        client.store.claim(
                keys,
                claim,
                (answer, resent) -> step(now -> state.answered(answer, resent, now)),
                failure -> step(now -> state.claimFailed(failure, now)));
    }

    @Override
    public void renew(Grant grant) {
        client.store.renew(keys, grant.release.owner(), grant.terms, end -> {
            step(now -> state.renewalEnded(grant, end, now));
            if (end == Renewal.UNKNOWN) {
                client.audience.tellLater(listener -> listener.renewalFailed(name));
            }
        });
    }

    @Override
    public void reclaim(Grant grant, long millis) {
        client.store.reclaim(new ReclaimRequest(
                keys,
                grant.release.owner(),
                millis,
                grant.terms.renewed(),
                grant.seenNanos(),
                result -> step(now -> state.reclaimEnded(grant, result, now))));
    }

    @Override
    public void release(Release release) {
        hasRequests = true;
        releaseOfThisStep = client.store.release(keys, release);
    }

    @Override
    public void decide(Waiter waiter, Waiter.Verdict verdict) {
        // The claim that is still out may already know the cause, such as a wrong password.
        Waiter.Verdict told =
                verdict instanceof Waiter.Failed failed && failed.failure().equals(LockState.OVERDUE)
                        ? new Waiter.Failed(client.store.obstacle().orElse(LockState.OVERDUE))
                        : verdict;
        afterwards.add(() -> {
            waiter.verdict.complete(told);
            waiter.alert.complete(true);
        });
    }

    @Override
    public void alert(Waiter waiter) {
        afterwards.add(() -> waiter.alert.complete(true));
    }

    @Override
    public void lost(Hold hold) {
        List<Runnable> callbacks = List.copyOf(hold.onLost);
        hold.onLost.clear();
        afterwards.add(() -> callbacks.forEach(client.callbacks::execute));
        afterwards.add(() -> client.audience.tellLater(listener -> listener.leaseLost(name)));
        warn("was lost by thread '" + hold.waiter.threadName + "' because " + hold.lossReason + ".");
    }

    @Override
    public void warn(String text) {
        afterwards.add(() -> LOG.warn("Lock '{}' {}", name, text));
    }
}

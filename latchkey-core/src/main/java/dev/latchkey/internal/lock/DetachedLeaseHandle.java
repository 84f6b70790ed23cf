package dev.latchkey.internal.lock;

import dev.latchkey.LatchkeyException;
import dev.latchkey.OverloadedException;
import dev.latchkey.internal.lease.DetachedOwnerIds;
import dev.latchkey.internal.lease.LeaseTerms;
import dev.latchkey.internal.lease.OwnerIds;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.threads.Callbacks;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.waiting.Waits;
import dev.latchkey.lock.DetachedLease;
import dev.latchkey.lock.LeaseLostException;
import dev.latchkey.lock.LockTimeoutException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The detached lease that a user gets. It has no state of its own. */
record DetachedLeaseHandle(
        String name,
        DetachedCalls calls,
        ScriptRunner runner,
        Callbacks callbacks,
        DetachedWaits waits,
        DetachedKeeper keeper)
        implements DetachedLease {
    /** The keeper must be able to put all its leases back well within a grace period. */
    private static final int MAX_LEASES = 10_000;

    /** Leaves room for renewing what other clients have granted. */
    private static final int MAX_LEASES_WITH_RENEWED = 2 * MAX_LEASES;

    @Override
    public Optional<Grant> tryAcquire(Duration lease) {
        long millis = terms(lease).leaseMillis();
        requireRoom(MAX_LEASES);
        DetachedCalls.Answer answer = DetachedCalls.read(
                runner.await(calls.claim(DetachedOwnerIds.newWaiter(), millis, false), DetachedCalls::claimException));
        return answer instanceof DetachedCalls.Refused ? Optional.empty() : Optional.of(grantOf(answer));
    }

    @Override
    public CompletableFuture<Grant> acquireAsync(Duration lease, Duration wait) {
        LeaseTerms terms = terms(lease);
        long waitNanos = Waits.nanos(wait);
        requireRoom(MAX_LEASES);
        CompletableFuture<DetachedCalls.Answer> waiting = waits.start(calls, terms, waitNanos);
        CompletableFuture<Grant> grant = new CompletableFuture<>();
        var unusedForward = waiting.whenCompleteAsync(
                (answer, failure) -> {
                    if (failure != null) {
                        grant.completeExceptionally(failure);
                    } else {
                        complete(grant, answer);
                    }
                },
                callbacks);
        var unusedBack = grant.whenComplete((granted, failure) -> waiting.cancel(false));
        return grant;
    }

    private void complete(CompletableFuture<Grant> grant, DetachedCalls.Answer answer) {
        try {
            grant.complete(grantOf(answer));
        } catch (LatchkeyException | LeaseLostException e) {
            grant.completeExceptionally(e);
        }
    }

    /** In a grace period a missing key may be about to be put back, so only a later answer counts. */
    @Override
    public Grant renew() {
        requireRoom(MAX_LEASES_WITH_RENEWED);
        Reply reply = runner.await(calls.renew());
        DetachedCalls.Answer answer = DetachedCalls.read(reply);
        if (answer instanceof DetachedCalls.Over && reply.sentInGrace()) {
            answer = DetachedCalls.read(runner.await(calls.renew().afterGrace()));
        }
        return grantOf(answer);
    }

    @Override
    public void release() {
        keeper.released(calls.digest());
        runner.await(calls.release(), failure -> failure.toWriteException("Release the lease again."));
    }

    @Override
    public String toString() {
        return "A detached lease on lock '" + name + "'";
    }

    private void requireRoom(int limit) {
        if (waits.size() + keeper.size() >= limit && !keeper.keeps(calls.digest())) {
            throw new OverloadedException("This client already looks after its limit of " + limit
                    + " leases and waits. Release leases when their work is done, or try again later.");
        }
    }

    private LeaseTerms terms(Duration lease) {
        return calls.settings().leases().fixedTerms(calls.settings().leases().renewedTerms(), lease);
    }

    private Grant grantOf(DetachedCalls.Answer answer) {
        if (answer instanceof DetachedCalls.Refused refusal) {
            throw new LockTimeoutException("The wait for lock '" + name + "' has ended. It is held or awaited by "
                    + OwnerIds.describe(refusal.rival()) + ".");
        }
        if (answer instanceof DetachedCalls.Granted granted) {
            long validUntilNanos = granted.sentNanos() + LeaseTerms.validityNanos(granted.millisLeft());
            if (runner.scheduler().nowNanos() >= validUntilNanos) {
                // That is no loss, since the call may have run late and the key may still be there.
                throw DetachedCalls.claimException(
                        Failure.unavailable("Redis took longer to answer than the lease had left.")
                                .afterUnansweredCopy(true));
            }
            keeper.keep(calls, granted);
            return new Promise(granted.token(), validUntilNanos, runner.scheduler());
        }
        throw new LeaseLostException(
                "This lease does not hold lock '" + name + "': it has run out, has been released or"
                        + " removed, or was never granted. Stop the work that it guarded. To take the lock again, use a new id.");
    }

    private record Promise(long token, long validUntilNanos, Scheduler clock) implements Grant {
        @Override
        public Duration timeLeft() {
            return Duration.ofNanos(Math.max(0, validUntilNanos - clock.nowNanos()));
        }
    }
}

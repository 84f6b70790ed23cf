package dev.latchkey.internal.lock;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.lock.LockListener.WaitResult;
import dev.latchkey.lock.LockTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A caller's side of one wait for one lock. */
record Attempt(LockClient client, LockDriver driver, Waiter waiter) implements Pursuit<HeldLease> {
    @Override
    public CompletableFuture<?> end() {
        return waiter.verdict;
    }

    @Override
    public CompletableFuture<?> nearEnd() {
        return waiter.alert;
    }

    @Override
    public Result<HeldLease> result() {
        Waiter.Verdict verdict = waiter.verdict.join();
        if (verdict instanceof Waiter.Admitted admitted) {
            if (admitted.hold().spokenFor.getAndSet(true)) {
                report(WaitResult.FAILED);
                throw Failure.CLOSED.toException();
            }
            report(WaitResult.ACQUIRED);
            return Result.of(new HeldLease(driver, admitted.hold()));
        }
        if (verdict instanceof Waiter.TurnedAway turnedAway) {
            report(WaitResult.TIMED_OUT);
            return Result.timedOut(waitNanos -> new LockTimeoutException(
                    "Lock '" + driver.name + "' was not free within " + Require.spell(Duration.ofNanos(waitNanos))
                            + ". It is held by " + turnedAway.holder() + "."));
        }
        report(WaitResult.FAILED);
        throw ((Waiter.Failed) verdict).failure().toException();
    }

    private void report(WaitResult result) {
        client.audience.tell(listener -> listener.waitEnded(
                driver.name, Duration.ofNanos(client.scheduler.nowNanos() - waiter.arrivedNanos), result));
    }

    @Override
    public long waitNanos() {
        return waiter.waitNanos;
    }

    @Override
    public void abandon() {
        var unused = driver.abandon(waiter);
    }
}

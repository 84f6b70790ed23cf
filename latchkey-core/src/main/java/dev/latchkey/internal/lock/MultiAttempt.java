package dev.latchkey.internal.lock;

import dev.latchkey.OverloadedException;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.lock.MultiLease;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One wait for several locks: an {@link Attempt} for each name in turn, each given the time that is left.
 *
 * <p>Each verdict starts the next attempt on whichever thread brought it, so no thread waits. The list of attempts and
 * the caller's giving up share a monitor, so an attempt that starts as the caller gives up is abandoned too.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback takes the next step or completes the end.
final class MultiAttempt implements Pursuit<MultiLease> {
    private final LockClient client;
    private final List<String> names;
    private final Terms terms;
    private final long waitNanos;
    private final long deadlineNanos;
    private final @Nullable Thread taker;
    private final String threadName = Thread.currentThread().getName();
    private final CompletableFuture<Supplier<Result<MultiLease>>> end = new CompletableFuture<>();

    private final List<Attempt> attempts = new ArrayList<>();
    private boolean abandoned;

    MultiAttempt(LockClient client, List<String> names, Terms terms, long waitNanos, @Nullable Thread taker) {
        this.taker = taker;
        this.client = client;
        this.names = names;
        this.terms = terms;
        this.waitNanos = waitNanos;
        this.deadlineNanos = client.scheduler.nowNanos() + waitNanos;
    }

    void takeNext() {
        Attempt attempt;
        try {
            // Past the deadline the wait is negative, so the claims that remain share the timeout of one call.
            Waiter waiter = new Waiter(terms, nanosLeft(), threadName, taker, () -> false);
            attempt = client.start(names.get(soFar().size()), waiter);
        } catch (OverloadedException e) {
            giveUp(() -> {
                throw e;
            });
            return;
        }
        if (record(attempt)) {
            attempt.end().thenRun(() -> proceedFrom(attempt));
        } else {
            attempt.abandon();
        }
    }

    private void proceedFrom(Attempt last) {
        Waiter.Verdict verdict = last.waiter().verdict.join();
        if (!(verdict instanceof Waiter.Admitted)) {
            Supplier<Result<MultiLease>> result =
                    () -> new Result<>(Optional.empty(), last.result().timeout());
            if (verdict instanceof Waiter.Failed failed) {
                boolean hadLittleTime = -last.waitNanos() > timeoutNanos() / 2;
                failAtOnce(hadLittleTime && failed.failure().equals(LockState.OVERDUE) ? this::tooSlow : result);
            } else {
                giveUp(result);
            }
            return;
        }
        List<Attempt> taken = soFar();
        Optional<HeldLease> lost = taken.stream()
                .map(MultiAttempt::leaseOf)
                .filter(lease -> !lease.isValid())
                .findAny();
        if (lost.isEmpty() && taken.size() == names.size()) {
            end.complete(() -> handOver(taken));
        } else if (-nanosLeft() >= timeoutNanos()) {
            failAtOnce(this::tooSlow);
        } else if (lost.isEmpty()) {
            takeNext();
        } else if (nanosLeft() > 0 || client.isClosed()) { // A closed client fails the next attempt, as any other.
            if (startOver(taken)) {
                takeNext();
            }
        } else {
            giveUp(() -> {
                throw lost.get().driver().lostException(lost.get().hold());
            });
        }
    }

    /** A client that is closing may have taken one lock back, and then nobody gets the others. */
    private static Result<MultiLease> handOver(List<Attempt> taken) {
        try {
            return Result.of(HeldLeases.bind(taken.stream().map(Attempt::lease).toList()));
        } catch (RuntimeException e) {
            taken.forEach(Attempt::abandon);
            throw e;
        }
    }

    private Result<MultiLease> tooSlow() {
        throw Failure.unavailable("Taking " + names.size() + " locks, at a round trip each, outlasted the wait"
                        + " by the timeout of a call. Allow a longer wait, or take fewer locks together.")
                .toException();
    }

    private static HeldLease leaseOf(Attempt admitted) {
        return new HeldLease(
                admitted.driver(), ((Waiter.Admitted) admitted.waiter().verdict.join()).hold());
    }

    /** Returns false if the caller has given up. */
    private boolean startOver(List<Attempt> taken) {
        taken.forEach(Attempt::abandon);
        synchronized (this) {
            attempts.clear();
            return !abandoned;
        }
    }

    /**
     * Ends the wait once the locks taken so far are free again, so that the caller's next step finds them so, but no later
     * than one timeout after the deadline.
     */
    private void giveUp(Supplier<Result<MultiLease>> result) {
        Scheduler.Alarm limit = client.scheduler.after(nanosLeft() + timeoutNanos(), () -> end.complete(result));
        CompletableFuture.allOf(soFar().stream()
                        .map(attempt -> attempt.driver().abandon(attempt.waiter()))
                        .toArray(CompletableFuture<?>[]::new))
                .thenRun(() -> {
                    limit.cancel();
                    end.complete(result);
                });
    }

    /** Does not wait for the releases: Redis is failing, so they could take another timeout. */
    private void failAtOnce(Supplier<Result<MultiLease>> result) {
        soFar().forEach(Attempt::abandon);
        end.complete(result);
    }

    private synchronized boolean record(Attempt attempt) {
        return !abandoned && attempts.add(attempt);
    }

    private synchronized List<Attempt> soFar() {
        return List.copyOf(attempts);
    }

    private long nanosLeft() {
        return deadlineNanos - client.scheduler.nowNanos();
    }

    private long timeoutNanos() {
        return client.settings.timeout().toNanos();
    }

    @Override
    public void abandon() {
        synchronized (this) {
            abandoned = true;
        }
        soFar().forEach(Attempt::abandon);
    }

    @Override
    public LockClient client() {
        return client;
    }

    @Override
    public long waitNanos() {
        return waitNanos;
    }

    @Override
    public CompletableFuture<?> end() {
        return end;
    }

    @Override
    public CompletableFuture<?> nearEnd() {
        return end;
    }

    @Override
    public Result<MultiLease> result() {
        return end.join().get();
    }
}

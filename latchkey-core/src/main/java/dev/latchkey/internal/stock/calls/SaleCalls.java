package dev.latchkey.internal.stock.calls;

import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Receiver;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.stock.format.SaleKeys;
import dev.latchkey.internal.threads.Scheduler;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs one sale's scripts that are not batched, and handles the first value of their replies.
 *
 * <p>A script may answer {@code AGAIN}. A read does so while expired holds would make its result wrong, and all its tries
 * share one timeout. A write does so after one step of a job that must not stop halfway, so each step gets a new timeout.
 */
public record SaleCalls(ScriptRunner runner, Scheduler clock, HistoryTracker history, SaleKeys keys) {
    public String name() {
        return keys.name();
    }

    /** Starts a call that is held back until any grace period is over. */
    public Call call(Script script) {
        return callInGrace(script).afterGrace();
    }

    /** Starts a call that may run during a grace period, because it sells nothing and expires no hold. */
    public Call callInGrace(Script script) {
        return history.call(keys, script);
    }

    /** Starts a call of {@code exists.lua}. */
    public Call existsCall() {
        return history.existsCall(keys);
    }

    /** Returns whether the last reply about the sale showed it suspended. It does not call Redis. */
    public boolean wasSuspended() {
        return history.isSuspended(keys);
    }

    /** Returns whether this client has seen a point of the sale's history. It does not call Redis. */
    public boolean hasSeenHistory() {
        return history.hasPoint(keys);
    }

    /** Starts the client's timeout. */
    public Deadline deadline() {
        return Deadline.startingNow(runner, clock);
    }

    public Reply read(Call call) {
        return read(call, deadline());
    }

    public Reply read(Call call, Deadline deadline) {
        return read(call, deadline, deadline);
    }

    /**
     * Returns a function that runs the calls which make up one page. Each call's first try has a timeout of its own, and
     * all retries for expired holds share one.
     */
    public Function<Call, Reply> pageReader() {
        Deadline forRetries = deadline();
        return call -> read(call, deadline(), forRetries);
    }

    private Reply read(Call call, Deadline first, Deadline later) {
        return await(call, Failure::toException, false, first, () -> {
            if (!later.allowsAnotherTry()) {
                throw later.missed(name(), "it is still returning the units of many expired holds")
                        .toException();
            }
            return later;
        });
    }

    /** As {@link #read}, for a batch job. Each try gets a new timeout, so it waits for any number of expired holds. */
    public Reply readInSteps(Call call) {
        return await(call, Failure::toException, false, deadline(), this::deadline);
    }

    /** As {@link #readInSteps}, without blocking. The future completes on an I/O or timer thread. */
    public CompletableFuture<Reply> readAsync(Call call) {
        CompletableFuture<Reply> answer = new CompletableFuture<>();
        runner.run(call, Receiver.of(answer::complete, failure -> answer.completeExceptionally(failure.toException())));
        return answer.thenCompose(
                reply -> hasResults(reply, false) ? CompletableFuture.completedFuture(reply) : readAsync(call));
    }

    /** Runs a write that no ledger records, and waits for the replicas. */
    public Reply write(Call call) {
        return write(call, deadline(), /* recoverable= */ false);
    }

    /**
     * Runs a write, and waits for the replicas.
     *
     * @param recoverable whether a ledger may record it, so that a recovery could bring back a copy that Redis has lost
     */
    public Reply write(Call call, Deadline deadline, boolean recoverable) {
        return await(call.acknowledged(), SaleErrors::ofWrite, recoverable, deadline, this::deadline);
    }

    private Reply await(
            Call call,
            Function<Failure, RuntimeException> toException,
            boolean recoverable,
            Deadline first,
            Supplier<Deadline> next) {
        boolean inDoubt = false;
        for (Deadline deadline = first; ; deadline = next.get()) {
            Reply reply = deadline.await(call, toException);
            inDoubt |= recoverable && reply.resent();
            if (hasResults(reply, inDoubt)) {
                return reply;
            }
        }
    }

    /** Reads a reply's first value. Returns false if the script must be called again, and throws if it has refused. */
    private boolean hasResults(Reply reply, boolean inDoubt) {
        long result = reply.nextLong();
        if (result == SaleScripts.NO_SALE || result == SaleScripts.SUSPENDED) {
            Optional<String> suspension =
                    result == SaleScripts.SUSPENDED ? Optional.of(reply.nextText()) : Optional.empty();
            throw SaleErrors.missingOrSuspended(name(), suspension, inDoubt, SaleErrors.REPEAT);
        } else if (result == SaleScripts.CURSOR_GONE) {
            throw SaleErrors.cursorGone(name(), reply.nextText());
        }
        return result != SaleScripts.AGAIN;
    }
}

package dev.latchkey.internal.stock;

import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.SaleSuspendedException;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs the scripts of one sale that are not batched, and reads the first value of their replies (see sale.lua).
 *
 * <p>A read is told to come again while expired holds stand between it and the truth, and all its tries share one
 * timeout. A write is told so when it has done one step of a job that must not stop halfway, and each step has its own.
 */
record SaleCalls(ScriptRunner runner, SeenPoints seen, SaleKeys keys) {
    static final long NO_SALE = 0;
    private static final long AGAIN = 2;
    private static final long SUSPENDED = 3;
    static final String REPEAT = "Repeat the call with the same arguments.";

    /** The most lines, SKUs or events in one call, which keeps it to a millisecond or two of Redis's time. */
    static final int STEP = 200;

    private static final int BYTES_PER_LINE = 256;

    /** Returns the work that an order's contents cost Redis, in lines. Long text counts as more lines. */
    static int weight(int lines, int bytes) {
        return lines + bytes / BYTES_PER_LINE;
    }

    static Script script(String name) {
        return Script.beside(SaleCalls.class, name);
    }

    String name() {
        return keys.name();
    }

    Call call(Script script) {
        return callInGrace(script).afterGrace();
    }

    /** Starts a call that need not wait out a grace period: one that sells nothing and expires no hold. */
    Call callInGrace(Script script) {
        return seen.call(keys, script);
    }

    Deadline deadline() {
        return Deadline.startingNow(runner);
    }

    Reply read(Call call) {
        return read(call, deadline());
    }

    Reply read(Call call, Deadline deadline) {
        return read(call, deadline, deadline);
    }

    /** Returns what reads the steps of one page. Each has a timeout for its first try, and all share one for waiting. */
    Function<Call, Reply> pageReader() {
        Deadline forWaiting = deadline();
        return call -> read(call, deadline(), forWaiting);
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

    /** As {@link #read}, within a job of many steps. It waits for any number of expired holds, a step at a time. */
    Reply readInSteps(Call call) {
        return await(call, Failure::toException, false, deadline(), this::deadline);
    }

    Reply write(Call call) {
        return write(call, deadline());
    }

    Reply write(Call call, Deadline deadline) {
        return await(call.acknowledged(), SaleCalls::writeException, false, deadline, this::deadline);
    }

    /** As {@link #write}, for a call with an event, which a ledger may have recorded and a recovery would bring back. */
    Reply change(Call call, Deadline deadline) {
        return await(call.acknowledged(), SaleCalls::writeException, true, deadline, this::deadline);
    }

    private Reply await(
            Call call,
            Function<Failure, RuntimeException> toException,
            boolean hasEvent,
            Deadline first,
            Supplier<Deadline> next) {
        boolean inDoubt = false;
        for (Deadline deadline = first; ; deadline = next.get()) {
            Reply reply = deadline.await(call, toException);
            inDoubt |= hasEvent && reply.resent();
            long result = reply.nextLong();
            if (result == NO_SALE || result == SUSPENDED) {
                RuntimeException refusal = result == NO_SALE
                        ? noSuchSale(name())
                        : new SaleSuspendedException(suspension(name(), reply.nextText()));
                throw inDoubt ? new OutcomeUnknownException(refusal.getMessage() + " " + REPEAT, null) : refusal;
            } else if (result != AGAIN) {
                return reply;
            }
        }
    }

    static RuntimeException writeException(Failure failure) {
        return writeException(failure, REPEAT);
    }

    /** A write without an answer is unknown even if it never left, so that callers have one case to handle. */
    static RuntimeException writeException(Failure failure, String advice) {
        return failure.kind() == Failure.Kind.UNAVAILABLE
                ? new OutcomeUnknownException(failure.message() + " " + advice, failure.cause())
                : failure.toWriteException(advice);
    }

    static NoSuchSaleException noSuchSale(String name) {
        return new NoSuchSaleException(
                "There is no sale '" + name + "' in Redis. If it is new, create it."
                        + " If Redis has lost it, run recover, or rebuild it from the ledger: loading it afresh would sell its stock twice.");
    }

    static String suspension(String name, String reason) {
        return "Sale '" + name + "' is suspended because " + reason
                + ". An operator must run recover or, if there is no ledger, check what was lost and resume it.";
    }
}

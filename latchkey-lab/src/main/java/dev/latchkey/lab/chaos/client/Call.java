package dev.latchkey.lab.chaos.client;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.latchkey.LatchkeyException;
import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.lab.chaos.check.Operation;
import dev.latchkey.lab.chaos.check.Operation.Count;
import dev.latchkey.lab.chaos.check.Operation.Kind;
import dev.latchkey.lab.chaos.check.Operation.Result;
import dev.latchkey.lock.LeaseLostException;
import dev.latchkey.lock.LockTimeoutException;
import dev.latchkey.lock.StaleTokenException;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.SaleSuspendedException;
import dev.latchkey.stock.StockLevel;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One call to Latchkey, which is timed from the making of this object and printed as an {@link Operation}. The caller
 * fills in what it learns.
 */
final class Call {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final AtomicLong NUMBERS = new AtomicLong();

    final Caller caller;
    final String subject;

    private final long number = NUMBERS.incrementAndGet();
    private final Kind kind;
    private final long startNanos = System.nanoTime();
    private final boolean beganUnreplicated;

    long token;

    @Nullable
    Count count;

    @Nullable
    StockLevel level;

    private List<OrderLine> lines = List.of();
    private Result result = Result.UNKNOWN;
    private String remark = "";

    Call(Caller caller, Kind kind, String subject) {
        this.caller = caller;
        this.kind = kind;
        this.subject = subject;
        this.beganUnreplicated = caller.unreplicated().getAsBoolean();
    }

    /** Begins and announces a call that changes an order. */
    static Call about(Order order, Caller caller, Kind kind) {
        Call call = new Call(caller, kind, order.id());
        call.lines = order.lines();
        call.announce();
        return call;
    }

    /** Prints a write as unknown, which stands if this JVM is killed during it. */
    void announce() {
        print();
    }

    /** Runs an action that returns whether it was accepted. */
    Result run(Callable<Boolean> action) {
        try {
            result = action.call() ? Result.OK : Result.REFUSED;
        } catch (Exception e) {
            Throwable failure = e instanceof ExecutionException && e.getCause() != null ? e.getCause() : e;
            result = resultOf(failure);
            remark = failure.getClass().getSimpleName() + ": " + failure.getMessage();
        }
        print();
        return result;
    }

    Result runOrder(Callable<Outcome> action) {
        return run(() -> {
            Outcome outcome = action.call();
            remark = outcome.accepted() ? "" : outcome.status().name();
            return outcome.accepted();
        });
    }

    Result result() {
        return result;
    }

    private static Result resultOf(Throwable failure) {
        if (failure instanceof StaleTokenException
                || failure instanceof LeaseLostException
                || failure instanceof LockTimeoutException) {
            return Result.REFUSED;
        } else if (failure instanceof OutcomeUnknownException) {
            return Result.UNKNOWN;
        } else if (failure instanceof RedisUnavailableException) {
            return Result.UNAVAILABLE;
        } else if (failure instanceof SaleSuspendedException || failure instanceof NoSuchSaleException) {
            return Result.SUSPENDED;
        }
        boolean full = failure instanceof LatchkeyException
                && String.valueOf(failure.getMessage()).contains("OOM");
        return full ? Result.FULL : Result.ERROR;
    }

    private void print() {
        Operation operation = new Operation(
                caller.name(),
                kind,
                subject,
                token,
                startNanos,
                System.nanoTime(),
                result,
                count,
                level,
                lines,
                beganUnreplicated || caller.unreplicated().getAsBoolean(),
                remark);
        try {
            System.out.println(Message.RECORD.with(JSON.writeValueAsString(new Message.Entry(number, operation))));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}

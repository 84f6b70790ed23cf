package dev.latchkey.lab.chaos.client;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.lab.chaos.check.Operation;
import dev.latchkey.lab.chaos.check.Operation.Count;
import dev.latchkey.lab.chaos.check.Operation.Kind;
import dev.latchkey.lab.chaos.check.Operation.Result;
import dev.latchkey.lock.LeaseLostException;
import dev.latchkey.lock.StaleTokenException;
import dev.latchkey.stock.StockLevel;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One call to Latchkey, which is timed and printed as an {@link Operation}. The caller fills in what it learns. */
final class Call {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final AtomicLong NUMBERS = new AtomicLong();

    private final long number = NUMBERS.incrementAndGet();
    private final String client;
    private final Kind kind;
    private final String subject;

    long token;

    @Nullable
    Count count;

    @Nullable
    StockLevel level;

    String remark = "";

    Call(String client, Kind kind, String subject) {
        this.client = client;
        this.kind = kind;
        this.subject = subject;
    }

    /** As {@link #run}, but first prints the call as unknown, which stands if this JVM is killed during it. */
    Result runWrite(Callable<Boolean> action) {
        long nowNanos = System.nanoTime();
        print(nowNanos, nowNanos, Result.UNKNOWN);
        return run(action);
    }

    /** Runs an action that returns whether it was accepted. */
    Result run(Callable<Boolean> action) {
        long startNanos = System.nanoTime();
        Result result;
        try {
            result = action.call() ? Result.OK : Result.REFUSED;
        } catch (Exception e) {
            result = resultOf(e);
            remark = e.getClass().getSimpleName() + ": " + e.getMessage();
        }
        print(startNanos, System.nanoTime(), result);
        return result;
    }

    private static Result resultOf(Exception failure) {
        if (failure instanceof StaleTokenException || failure instanceof LeaseLostException) {
            return Result.REFUSED;
        }
        if (failure instanceof OutcomeUnknownException) {
            return Result.UNKNOWN;
        }
        return failure instanceof RedisUnavailableException ? Result.UNAVAILABLE : Result.ERROR;
    }

    private void print(long startNanos, long endNanos, Result result) {
        Operation operation =
                new Operation(client, kind, subject, token, startNanos, endNanos, result, count, level, remark);
        System.out.println(Message.RECORD.with(JSON.valueToTree(new Message.Entry(number, operation))));
    }
}

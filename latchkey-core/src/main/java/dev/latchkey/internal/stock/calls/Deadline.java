package dev.latchkey.internal.stock.calls;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.threads.Scheduler;
import java.util.function.Function;

/** One timeout, shared by all the round trips of a user's call. */
public record Deadline(ScriptRunner runner, Scheduler clock, long startNanos) {
    /** No further try starts in the last tenth of the timeout. */
    private static final int RESERVE_DIVISOR = 10;

    public static Deadline startingNow(ScriptRunner runner, Scheduler clock) {
        return new Deadline(runner, clock, clock.nowNanos());
    }

    public long leftNanos() {
        return runner.timeout().toNanos() - (clock.nowNanos() - startNanos);
    }

    /** Stopping a little early leaves no try unanswered, so the caller can be told that nothing was done. */
    public boolean allowsAnotherTry() {
        return allowsAnotherTryAfter(0);
    }

    public boolean allowsAnotherTryAfter(long pauseNanos) {
        return leftNanos() - pauseNanos > runner.timeout().toNanos() / RESERVE_DIVISOR;
    }

    /** Sends the call and waits for its reply, for the time that is left. */
    public Reply await(Call call, Function<Failure, RuntimeException> toException) {
        return runner.await(call, leftNanos(), toException);
    }

    /** Describes a call that ran out of time although Redis was answering. */
    public Failure missed(String sale, String reason) {
        return Failure.unavailable("A call on sale '" + sale + "' could not finish within "
                + Require.spell(runner.timeout()) + ", because " + reason + ". Try again.");
    }
}

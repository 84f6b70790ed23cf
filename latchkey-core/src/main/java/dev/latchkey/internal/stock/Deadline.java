package dev.latchkey.internal.stock;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.ScriptRunner;
import java.util.function.Function;

/** One timeout, shared by all the round trips of a user's call. */
record Deadline(ScriptRunner runner, long startNanos) {
    /** No further try starts in the last tenth of the timeout. */
    private static final int RESERVE_DIVISOR = 10;

    static Deadline startingNow(ScriptRunner runner) {
        return new Deadline(runner, System.nanoTime());
    }

    long leftNanos() {
        return runner.timeout().toNanos() - (System.nanoTime() - startNanos);
    }

    /** A call that stops early, with all its tries answered, can say that it did nothing. */
    boolean allowsAnotherTry() {
        return allowsAnotherTryAfter(0);
    }

    boolean allowsAnotherTryAfter(long pauseNanos) {
        return leftNanos() - pauseNanos > runner.timeout().toNanos() / RESERVE_DIVISOR;
    }

    /** Sends the call and waits for its reply, for the time that is left. */
    Reply await(Call call, Function<Failure, RuntimeException> toException) {
        return runner.await(call, leftNanos(), toException);
    }

    /** Describes a call that ran out of time although Redis was answering. */
    Failure missed(String sale, String reason) {
        return Failure.unavailable("A call on sale '" + sale + "' could not finish within "
                + Require.spell(runner.timeout()) + ", because " + reason + ". Try again.");
    }
}

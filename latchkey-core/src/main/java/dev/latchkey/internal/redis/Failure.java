package dev.latchkey.internal.redis;

import dev.latchkey.LatchkeyException;
import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.RedisUnavailableException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Why a call got no result. One failure may serve many callers, so each turns it into an exception of its own.
 *
 * @param mayHaveRun whether a copy of the call was sent, and is not known to have changed nothing
 */
public record Failure(
        Kind kind,
        String message,
        boolean mayHaveRun,
        @Nullable Throwable cause) {
    /** The failure of a call on a closed client. */
    public static final Failure CLOSED = new Failure(Kind.CLOSED, "This Latchkey client is closed.", false, null);

    /** What went wrong. */
    public enum Kind {
        /** No answer in time, or an answer that means "not now". Trying again can help. */
        UNAVAILABLE,
        /** Redis answered with an error that trying again will not cure. */
        REJECTED,
        /** The client was closed. */
        CLOSED
    }

    /** Returns a failure for an answer that did not come in time. */
    public static Failure unavailable(String message) {
        return new Failure(Kind.UNAVAILABLE, message, false, null);
    }

    /** Returns one of several servers' failures. One that refuses says more than one that is down. */
    public static Failure mostTelling(List<Failure> failures) {
        return Collections.max(failures, Comparator.comparing(failure -> failure.kind == Kind.REJECTED));
    }

    /** Returns this failure, knowing whether an earlier copy of the call went unanswered. */
    public Failure afterUnansweredCopy(boolean unanswered) {
        return new Failure(kind, message, mayHaveRun || unanswered, cause);
    }

    /** Returns the exception for a call that leaves nothing behind, whether or not it ran. */
    public RuntimeException toException() {
        return switch (kind) {
            case UNAVAILABLE -> new RedisUnavailableException(message, cause);
            case REJECTED -> new LatchkeyException(message, cause);
            case CLOSED -> new IllegalStateException(message);
        };
    }

    /** Returns the exception for a write. The advice says what to do if its outcome is unknown. */
    public RuntimeException toWriteException(String advice) {
        return mayHaveRun ? new OutcomeUnknownException(message + " " + advice, cause) : toException();
    }
}

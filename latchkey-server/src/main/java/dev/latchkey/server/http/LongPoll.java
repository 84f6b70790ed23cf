package dev.latchkey.server.http;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a call that may wait for up to {@link #MAX_SECONDS} without a thread. Its handler returns a {@code
 * CompletableFuture}.
 *
 * <p>The handler itself runs as an ordinary call of its role, and may block. If its future is not complete when it
 * returns, the call gives back that permit and takes one of its {@link Kind}. So waits take no room from other calls,
 * and a call that need not wait is served however many others do.
 *
 * <p>The very future that the handler returned is cancelled if no such permit is free, if the caller hangs up, or if
 * the service stops. What depends on it must not block.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface LongPoll {
    /** The longest wait that a handler may accept. */
    int MAX_SECONDS = 60;

    /** Each kind has its own permits. */
    enum Kind {
        LOCK,
        EVENTS
    }

    /** Returns what the call waits for. */
    Kind value();
}

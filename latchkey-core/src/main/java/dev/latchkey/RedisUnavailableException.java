package dev.latchkey;

import org.jspecify.annotations.Nullable;

/** Redis gave no answer within the timeout. The call had no lasting effect, and the client reconnects by itself. */
public final class RedisUnavailableException extends LatchkeyException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception with a message and the failure behind it, if there is one. */
    public RedisUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}

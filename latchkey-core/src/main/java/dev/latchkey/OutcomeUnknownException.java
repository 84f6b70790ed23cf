package dev.latchkey;

import org.jspecify.annotations.Nullable;

/**
 * A write was sent and its reply could not be had. It may have been applied, and may still be. This is never a refusal:
 * the message says how to find out.
 */
public final class OutcomeUnknownException extends LatchkeyException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception with a message and the failure behind it, if there is one. */
    public OutcomeUnknownException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}

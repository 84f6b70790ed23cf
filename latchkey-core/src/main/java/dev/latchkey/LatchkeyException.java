package dev.latchkey;

import org.jspecify.annotations.Nullable;

/**
 * A call to Latchkey failed. Thrown as such when Redis refuses a call for a reason that repeating it will not cure: a
 * wrong password, a missing ACL right, no memory left. The subclasses name the other causes.
 */
public class LatchkeyException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception with a message that says what happened and what to do. */
    public LatchkeyException(String message) {
        super(message);
    }

    /** Creates the exception with a message and the failure behind it. */
    public LatchkeyException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}

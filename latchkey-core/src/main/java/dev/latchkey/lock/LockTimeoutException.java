package dev.latchkey.lock;

import dev.latchkey.LatchkeyException;

/** The wait ended while another held the lock. The message names the lock and its holder. */
public final class LockTimeoutException extends LatchkeyException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception with a message that says what happened and what to do. */
    public LockTimeoutException(String message) {
        super(message);
    }
}

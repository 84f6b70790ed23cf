package dev.latchkey.lock;

import dev.latchkey.LatchkeyException;

/** A fenced resource refused a lease that is no longer the lock's newest. Nothing was read or written. */
public final class StaleTokenException extends LatchkeyException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception with a message that says what happened and what to do. */
    public StaleTokenException(String message) {
        super(message);
    }
}

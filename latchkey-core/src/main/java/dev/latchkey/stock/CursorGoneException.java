package dev.latchkey.stock;

import dev.latchkey.LatchkeyException;

/**
 * A reader's cursor is not an event that the sale has, so going on from it could miss events. The retention has removed
 * it, Redis has lost it, or it is of a sale that was purged. Repeating the call does not help: read again from {@link
 * Page#FIRST}, and compare what you derived from the events with {@link Sale#orders}.
 */
public final class CursorGoneException extends LatchkeyException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception with a message that says what happened and what to do. */
    public CursorGoneException(String message) {
        super(message);
    }
}

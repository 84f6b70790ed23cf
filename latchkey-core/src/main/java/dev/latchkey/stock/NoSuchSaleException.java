package dev.latchkey.stock;

import dev.latchkey.LatchkeyException;

/** Redis has no sale of this name: it was never created, was purged or lost, or is being rebuilt. */
public final class NoSuchSaleException extends LatchkeyException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception with a message that says what happened and what to do. */
    public NoSuchSaleException(String message) {
        super(message);
    }
}

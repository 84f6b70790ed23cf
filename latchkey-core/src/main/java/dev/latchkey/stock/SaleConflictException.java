package dev.latchkey.stock;

import dev.latchkey.LatchkeyException;

/** An operator's call does not fit the sale as it is now. The call changed nothing. */
public final class SaleConflictException extends LatchkeyException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception with a message that says what happened and what to do. */
    public SaleConflictException(String message) {
        super(message);
    }
}

package dev.latchkey.stock;

import dev.latchkey.LatchkeyException;

/**
 * The sale has lost some of its history, or may have, and takes no order call until an operator has recovered or resumed
 * it. The call changed nothing. The message gives the reason.
 */
public final class SaleSuspendedException extends LatchkeyException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception with a message that says what happened and what to do. */
    public SaleSuspendedException(String message) {
        super(message);
    }
}

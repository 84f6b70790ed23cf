package dev.latchkey.server.cli;

import dev.latchkey.LatchkeyException;

/** A sale was not created or loaded, because the ledger has a history of it that Redis has lost. */
public final class SaleLostException extends LatchkeyException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception with a message that names the cure. */
    public SaleLostException(String message) {
        super(message);
    }
}

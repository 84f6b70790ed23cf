package dev.latchkey.sql;

import dev.latchkey.LatchkeyException;

/** The sale in Redis does not continue the history in the ledger, which applies nothing until that is put right. */
public final class LedgerStoppedException extends LatchkeyException {
    private static final long serialVersionUID = 1L;

    private final LedgerStatus.State state;

    /** Creates the exception. */
    public LedgerStoppedException(LedgerStatus.State state, String message) {
        super(message);
        this.state = state;
    }

    /** Returns {@code SALE_MISSING}, {@code EVENTS_LOST} or {@code DIFFERENT_SALE}. */
    public LedgerStatus.State state() {
        return state;
    }
}

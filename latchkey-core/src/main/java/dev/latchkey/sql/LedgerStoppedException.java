package dev.latchkey.sql;

import dev.latchkey.LatchkeyException;

/** The sale in Redis does not continue the history in the ledger, which applies nothing until that is put right. */
public final class LedgerStoppedException extends LatchkeyException {
    private static final long serialVersionUID = 1L;

    private final LedgerStatus.State state;
    private final boolean eventDiffers;

    LedgerStoppedException(LedgerStatus.State state, String message, boolean eventDiffers) {
        super(message);
        this.state = state;
        this.eventDiffers = eventDiffers;
    }

    /** Returns whether Redis has another event under the id of the last one applied. */
    boolean eventDiffers() {
        return eventDiffers;
    }

    /** Returns {@code SALE_MISSING}, {@code EVENTS_LOST} or {@code DIFFERENT_SALE}. */
    public LedgerStatus.State state() {
        return state;
    }
}

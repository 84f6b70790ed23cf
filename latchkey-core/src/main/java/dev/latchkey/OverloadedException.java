package dev.latchkey;

/** The client is at one of its stated limits on work in progress. Nothing was sent, so the call can be tried again. */
public final class OverloadedException extends LatchkeyException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception with a message that says what happened and what to do. */
    public OverloadedException(String message) {
        super(message);
    }
}

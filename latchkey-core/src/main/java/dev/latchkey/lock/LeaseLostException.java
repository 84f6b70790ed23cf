package dev.latchkey.lock;

/** A lease ended before its holder closed it, so another may have held the lock during the holder's work. */
public final class LeaseLostException extends IllegalMonitorStateException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception with a message that says what happened and what to do. */
    public LeaseLostException(String message) {
        super(message);
    }
}

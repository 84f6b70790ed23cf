package dev.latchkey.internal.redis;

/** Ends the dial to a server that answers, and must not be used. Its message continues "Cannot use the server: ". */
final class Unfit extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Unfit(String reason) {
        super(reason);
    }
}

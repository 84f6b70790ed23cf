package dev.latchkey.internal.redis;

/** Ends the dial to a server that answers, and must not be used. Its message continues "Cannot use the server: ". */
final class Unfit extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final Failure.Kind kind;

    Unfit(String reason) {
        this(reason, Failure.Kind.REJECTED);
    }

    private Unfit(String reason, Failure.Kind kind) {
        super(reason);
        this.kind = kind;
    }

    /** For a reason that may pass. */
    static Unfit forNow(String reason) {
        return new Unfit(reason, Failure.Kind.UNAVAILABLE);
    }
}

package dev.latchkey.internal.redis;

/** Ends a dial for a reason that Latchkey has worded itself. The reason continues "Cannot use Redis at host:port: ". */
public final class UnusableServerException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String verb;
    private final Failure.Kind kind;

    /** For a reason that lasts until someone changes the server or the client's settings. */
    public UnusableServerException(String reason) {
        this("use", reason, Failure.Kind.REJECTED);
    }

    private UnusableServerException(String verb, String reason, Failure.Kind kind) {
        super(reason);
        this.verb = verb;
        this.kind = kind;
    }

    /** For a reason that may pass. */
    public static UnusableServerException forNow(String reason) {
        return new UnusableServerException("use", reason, Failure.Kind.UNAVAILABLE);
    }

    /** For a setting that rules out even a connection. */
    public static UnusableServerException beforeConnecting(String reason) {
        return new UnusableServerException("connect to", reason, Failure.Kind.REJECTED);
    }

    Failure toFailure(String server) {
        return new Failure(kind, "Cannot " + verb + " " + server + ": " + getMessage(), false, null);
    }
}

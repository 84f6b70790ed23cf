package dev.latchkey.lab.race;

/** The race could not be run to its end. The message is for the user. */
final class RaceException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    RaceException(String message) {
        super(message);
    }

    RaceException(String message, Throwable cause) {
        super(message, cause);
    }

    static RaceException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new RaceException("The race was interrupted.", cause);
    }
}

package dev.latchkey.server.spreadsheet;

/** A text file's row cannot be split into cells, at least not at the separator that was tried. */
public final class MalformedRowException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    MalformedRowException(String message) {
        super(message);
    }
}

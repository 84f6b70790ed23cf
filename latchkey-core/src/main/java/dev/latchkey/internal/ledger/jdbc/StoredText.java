package dev.latchkey.internal.ledger.jdbc;

import java.util.regex.Pattern;

/** The form in which the tables keep users' text; see {@link Sql}. */
final class StoredText {
    private static final String SYMBOL = "\u2400";
    private static final Pattern ESCAPE = Pattern.compile(SYMBOL + "([0" + SYMBOL + "])");

    private StoredText() {}

    static String of(String text) {
        return text.replace(SYMBOL, SYMBOL + SYMBOL).replace("\0", SYMBOL + "0");
    }

    /** Returns a key that no text is stored as. */
    static String numbered(long number) {
        return SYMBOL + "#" + number;
    }

    static String read(String stored) {
        return ESCAPE.matcher(stored).replaceAll(escape -> escape.group(1).equals("0") ? "\0" : SYMBOL);
    }
}

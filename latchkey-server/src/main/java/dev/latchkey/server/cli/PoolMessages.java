package dev.latchkey.server.cli;

import dev.latchkey.Secrets;
import java.util.regex.Pattern;

/** Rewords what the ledger's connection pool says. A database's own message tells the cause, and is kept. */
public final class PoolMessages {
    private static final Pattern NO_CONNECTION =
            Pattern.compile("The database says: \\S+ - Connection is not available[^\\n)]*\\)?");

    private PoolMessages() {}

    /** Returns the message without the pool's terms and counters, and without passwords. */
    public static String reword(String message) {
        return NO_CONNECTION
                .matcher(Secrets.hide(message))
                .replaceAll("The database cannot be reached, or is too busy to answer.")
                .replace("Failed to initialize pool: ", "");
    }
}

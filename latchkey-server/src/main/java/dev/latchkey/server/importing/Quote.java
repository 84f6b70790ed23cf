package dev.latchkey.server.importing;

import dev.latchkey.server.cli.Formats;

/** Puts a file's text into a message. */
final class Quote {
    private static final int LONGEST = 60;

    private Quote() {}

    static String of(String text) {
        boolean cut = text.codePointCount(0, text.length()) > LONGEST;
        return "'" + Formats.printable(cut ? text.substring(0, text.offsetByCodePoints(0, LONGEST)) + "..." : text)
                + "'";
    }
}

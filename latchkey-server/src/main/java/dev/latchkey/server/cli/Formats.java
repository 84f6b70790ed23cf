package dev.latchkey.server.cli;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Formats text and numbers for a terminal. */
public final class Formats {
    private static final Pattern MOVES_THE_CURSOR =
            Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\u202A-\\u202E\\u2066-\\u2069]");

    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSX", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private Formats() {}

    /** Escapes the control characters that a terminal would obey. */
    public static String printable(String text) {
        return MOVES_THE_CURSOR
                .matcher(text)
                .replaceAll(match -> Matcher.quoteReplacement(
                        String.format("\\u%04x", (int) match.group().charAt(0))));
    }

    /** Spells a time in UTC, always with its milliseconds, so that times line up. */
    public static String time(Instant time) {
        return TIME.format(time);
    }

    /** Spells a number with its noun, as in "1 row" and "1,200 rows". */
    public static String count(long number, String noun) {
        return number(number) + " " + noun + (number == 1 ? "" : "s");
    }

    /** Spells a number in groups of three digits. */
    public static String number(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }
}

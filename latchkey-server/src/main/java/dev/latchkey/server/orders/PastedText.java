package dev.latchkey.server.orders;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What an id or a SKU may stand for, when a person has copied it from a mail or a spreadsheet. */
public final class PastedText {
    /** Spaces of any kind, line breaks, and invisible characters. */
    private static final String STRAY = "[\\s\\p{Z}\\p{Cf}]";

    private static final Pattern STRAY_AT_ENDS =
            Pattern.compile("^" + STRAY + "++|(?<!" + STRAY + ")" + STRAY + "++\\z");

    private PastedText() {}

    /**
     * Returns the readings to try in turn: the text as it is, without strays at its ends, and also with plain spaces for
     * non-breaking ones. The last is empty if the text has nothing but strays.
     */
    public static List<String> readings(String pasted) {
        String bare = STRAY_AT_ENDS.matcher(pasted).replaceAll("");
        return Stream.of(pasted, bare, bare.replaceAll("[\\u00a0\\u202f]", " "))
                .distinct()
                .toList();
    }
}

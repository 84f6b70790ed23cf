package dev.latchkey.server.locks;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Shortens owner ids for people, to whom only the {@code pid@host} at their end tells anything. */
public final class Holders {
    private static final Pattern OWNER_ID = Pattern.compile("latchkey:\\w+:\\d+:(reader:|leader:)?[^@]*?(\\d+@.*)");

    private Holders() {}

    /** Returns {@code pid@host}. Other text, such as another program's holder or a count of readers, stays as it is. */
    public static String process(String id) {
        return shorten(id, "$2");
    }

    /** As {@link #process}, after the kind of a reader or a leader, since one queue may have several kinds. */
    public static String waiter(String id) {
        return shorten(id, "$1$2");
    }

    /** For a lease that was taken over HTTP, the process is only the instance that served the call. */
    private static String shorten(String id, String parts) {
        Matcher owner = OWNER_ID.matcher(id);
        return owner.matches() ? owner.replaceFirst(parts) + (id.contains(":detached") ? " (over HTTP)" : "") : id;
    }
}

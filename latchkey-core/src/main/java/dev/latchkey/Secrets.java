package dev.latchkey;

import java.util.regex.Pattern;

/** Keeps passwords out of messages that a parser or a driver has worded. Latchkey's own messages never have any. */
public final class Secrets {
    private static final Pattern USER_INFO = Pattern.compile("(?<=://)\\S*@");
    private static final Pattern SETTING = Pattern.compile("(?i)(?<=(password|pwd|token)=)('[^']*'|[^\\s&;']+)");

    private Secrets() {}

    /** Returns the message with {@code ***} for the user and password of any URL, and for any {@code password=} or token. */
    public static String hide(String message) {
        return SETTING.matcher(USER_INFO.matcher(message).replaceAll("***@")).replaceAll("***");
    }
}

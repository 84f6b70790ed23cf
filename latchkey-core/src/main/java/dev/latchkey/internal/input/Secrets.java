package dev.latchkey.internal.input;

import java.util.regex.Pattern;

/** Keeps passwords out of messages that a parser or a driver has worded. */
public final class Secrets {
    private static final Pattern USER_INFO = Pattern.compile("(?<=://)\\S*@");
    private static final Pattern SETTING = Pattern.compile("(?i)(?<=(password|pwd|token)=)('[^']*'|[^\\s&;']+)");

    private Secrets() {}

    /** Returns the message without the passwords of any URLs or settings that it quotes. */
    public static String hide(String message) {
        return SETTING.matcher(USER_INFO.matcher(message).replaceAll("***@")).replaceAll("***");
    }
}

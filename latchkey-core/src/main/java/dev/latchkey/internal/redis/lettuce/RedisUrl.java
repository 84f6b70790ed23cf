package dev.latchkey.internal.redis.lettuce;

import io.lettuce.core.RedisURI;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a Redis URL without ever quoting it, since it may hold a password. */
public final class RedisUrl {
    /**
     * A URL with at most one {@code @}, and that before the path. Otherwise part of a password would be taken for the
     * host, and be shown in messages.
     */
    private static final Pattern PASSWORD_STAYS_APART = Pattern.compile("[a-z+-]+://([^@/?#]*@)?[^@]+");

    private static final Pattern HOST_AND_PORT = Pattern.compile("([\\w.-]+):(\\d{1,5})");
    private static final int MAX_PORT = 65_535;

    private RedisUrl() {}

    /** Throws an {@link IllegalArgumentException} if the URL is malformed. */
    public static RedisURI parse(String url) {
        LettuceVersion.requireSupported();
        String text = Objects.requireNonNull(url, "The Redis URL is null.").strip();
        if (!PASSWORD_STAYS_APART.matcher(text).matches()) {
            throw malformed();
        }
        RedisURI uri;
        try {
            uri = RedisURI.create(text);
        } catch (RuntimeException quotesTheUrl) {
            throw malformed();
        }
        // Lettuce takes whatever it cannot split for a host name. That may be a name with an underscore and its
        // port, but also a bad port, or a password that lacks its host.
        String host = uri.getHost();
        Matcher unsplit = HOST_AND_PORT.matcher(Objects.toString(host, ""));
        if (unsplit.matches() && Integer.parseInt(unsplit.group(2)) <= MAX_PORT) {
            uri.setHost(unsplit.group(1));
            uri.setPort(Integer.parseInt(unsplit.group(2)));
        } else if (host != null && host.contains(":") && !host.startsWith("[")) {
            throw malformed();
        }
        ImmediateCredentials.setOn(uri);
        return uri;
    }

    private static IllegalArgumentException malformed() {
        return new IllegalArgumentException("The Redis URL is malformed: write it as"
                + " redis://[[user]:password@]host[:port][/database], with rediss:// for TLS,"
                + " and percent-encode punctuation in the password.");
    }
}

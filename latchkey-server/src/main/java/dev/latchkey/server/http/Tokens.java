package dev.latchkey.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The service's bearer tokens. No message or {@code toString} shows one. */
public final class Tokens {
    /** No tokens: every caller is an operator. */
    public static final Tokens NONE = new Tokens(Optional.empty(), Optional.empty());

    private static final String SCHEME = "Bearer ";
    private static final Pattern WELL_FORMED = Pattern.compile("[!-~]{16,1024}");

    private final Optional<byte[]> order;
    private final Optional<byte[]> admin;

    /** Refuses tokens that are short, cannot be sent in a header, or are the same. */
    public Tokens(Optional<String> order, Optional<String> admin) {
        this.order = order.map(token -> checked("order", token));
        this.admin = admin.map(token -> checked("admin", token));
        if (order.isPresent() && order.equals(admin)) {
            throw new IllegalArgumentException(
                    "The order token and the admin token are the same, so a storefront could end a sale. Make two.");
        }
    }

    /** Returns whether callers need a token. */
    public boolean required() {
        return order.isPresent() || admin.isPresent();
    }

    Role roleOf(@Nullable String authorization) {
        if (!required()) {
            return Role.ADMIN;
        } else if (authorization == null || !authorization.regionMatches(true, 0, SCHEME, 0, SCHEME.length())) {
            return Role.ANYONE;
        }
        byte[] shown = authorization.substring(SCHEME.length()).strip().getBytes(UTF_8);
        if (matches(shown, admin)) {
            return Role.ADMIN;
        }
        return matches(shown, order) ? Role.SHOP : Role.ANYONE;
    }

    /**
     * Compares in a time that depends only on the length of the caller's text, so timing reveals nothing of the token.
     */
    private static boolean matches(byte[] shown, Optional<byte[]> token) {
        return token.isPresent() && MessageDigest.isEqual(shown, token.get());
    }

    private static byte[] checked(String kind, String token) {
        if (!WELL_FORMED.matcher(token).matches()) {
            throw new IllegalArgumentException("The " + kind + " token must be 16 to 1,024 ASCII characters with no"
                    + " spaces. 'openssl rand -hex 24' makes a good one.");
        }
        return token.getBytes(UTF_8);
    }
}

package dev.latchkey.server.http;

import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;

/**
 * Where one role's token comes from. It does not hold the token.
 *
 * @param file empty if it comes from the role's {@link #variable}
 */
public record TokenSource(Role role, Optional<Path> file) {
    /** Returns what the manual calls this token: {@code read}, {@code order} or {@code admin}. */
    public String kind() {
        return kindOf(role);
    }

    /** Returns the environment variable that holds this token unless a file does. */
    public String variable() {
        return "LATCHKEY_" + kind().toUpperCase(Locale.ROOT) + "_TOKEN";
    }

    /** Returns what the manual calls this role's token. */
    public static String kindOf(Role role) {
        return switch (role) {
            case READER -> "read";
            case SHOP -> "order";
            case ADMIN -> "admin";
            case ANYONE -> throw new IllegalArgumentException("This role has no token.");
        };
    }
}

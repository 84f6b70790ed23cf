package dev.latchkey.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The service's bearer tokens. It is immutable, and no message or {@code toString} shows a token. */
public final class Tokens {
    /** No tokens: every caller is an operator. */
    public static final Tokens NONE = new Tokens(List.of());

    private static final String SCHEME = "Bearer ";
    private static final Pattern WELL_FORMED = Pattern.compile("[!-~]{16,1024}");

    private final List<Token> tokens;

    private static final class Token {
        final TokenSource source;
        final byte[] secret;

        Token(TokenSource source, byte[] secret) {
            this.source = source;
            this.secret = secret;
        }

        /** Takes a time that depends only on the length of the caller's text, so timing reveals nothing of the token. */
        boolean matches(byte[] shown) {
            return MessageDigest.isEqual(shown, secret);
        }
    }

    private Tokens(List<Token> tokens) {
        this.tokens = tokens;
    }

    /** Returns these tokens and one more. Refuses one that is short, cannot be sent in a header, or is another's too. */
    public Tokens with(TokenSource source, String token) {
        if (!WELL_FORMED.matcher(token).matches()) {
            throw new IllegalArgumentException("The " + source.kind() + " token must be 16 to 1,024 ASCII characters"
                    + " with no spaces. 'openssl rand -hex 24' makes a good one.");
        }
        byte[] secret = token.getBytes(UTF_8);
        for (Token other : tokens) {
            if (other.matches(secret)) {
                throw new IllegalArgumentException("The " + other.source.kind() + " token and the " + source.kind()
                        + " token are the same, so each could do what only the other should. Make two.");
            }
        }
        List<Token> more = new ArrayList<>(tokens);
        more.add(new Token(source, secret));
        return new Tokens(more);
    }

    /** Returns whether callers need a token. */
    public boolean required() {
        return !tokens.isEmpty();
    }

    /** Returns where this role's token came from, or empty if it has none. */
    public Optional<TokenSource> sourceOf(Role role) {
        return tokens.stream()
                .map(token -> token.source)
                .filter(source -> source.role() == role)
                .findFirst();
    }

    Role roleOf(@Nullable String authorization) {
        if (!required()) {
            return Role.ADMIN;
        } else if (authorization == null || !authorization.regionMatches(true, 0, SCHEME, 0, SCHEME.length())) {
            return Role.ANYONE;
        }
        byte[] shown = authorization.substring(SCHEME.length()).strip().getBytes(UTF_8);
        for (Token token : tokens) {
            if (token.matches(shown)) {
                return token.source.role();
            }
        }
        return Role.ANYONE;
    }
}

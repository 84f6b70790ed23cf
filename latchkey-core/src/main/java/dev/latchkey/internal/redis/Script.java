package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.Base16;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A Lua script from the class path. A line {@code -- include "other.lua"} stands for that file.
 *
 * <p>Every script must be safe to run twice and to run late, and must return a flat array of integers and strings.
 */
public final class Script {
    private static final Pattern INCLUDE = Pattern.compile("^-- include \"(.+)\"$", Pattern.MULTILINE);
    private static final String ENVELOPE = read(Script.class, "envelope.lua", Map.of());

    final byte[] source;
    final byte[] digest;

    private Script(String source) {
        this.source = source.getBytes(UTF_8);
        this.digest = Base16.digest(this.source).getBytes(UTF_8);
    }

    /** Loads the script of this name from the package of the given class. */
    public static Script beside(Class<?> neighbour, String name) {
        return beside(neighbour, name, Map.of());
    }

    /** As {@link #beside(Class, String)}, with other files standing in for some that it includes. */
    public static Script beside(Class<?> neighbour, String name, Map<String, String> standIns) {
        return new Script(ENVELOPE.replace("-- the script", read(neighbour, name, standIns)));
    }

    private static String read(Class<?> neighbour, String name, Map<String, String> standIns) {
        try (InputStream in =
                Objects.requireNonNull(neighbour.getResourceAsStream(standIns.getOrDefault(name, name)), name)) {
            return INCLUDE.matcher(new String(in.readAllBytes(), UTF_8))
                    .replaceAll(include -> Matcher.quoteReplacement(read(neighbour, include.group(1), standIns)));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read the script " + name + " from Latchkey's jar.", e);
        }
    }
}

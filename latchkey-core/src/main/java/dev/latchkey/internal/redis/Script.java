package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.connection.Command;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A Lua script from the class path, wrapped in {@code envelope.lua}. A line {@code -- include "../other.lua"} stands for
 * that file, found from the folder of the file that names it.
 *
 * <p>Every script must be safe to run twice and to run late, and must return a flat array of integers and strings.
 */
public final class Script {
    private static final Pattern INCLUDE = Pattern.compile("^-- include \"(.+)\"$", Pattern.MULTILINE);
    private static final String ENVELOPE = read(folderOf(Script.class).resolve("envelope.lua"), Map.of());

    static {
        // Loads the JDK's provider now, and not on an I/O thread within a call's timeout.
        var unused = sha1(new byte[0]);
    }

    private final String text;

    /** Computed on first use, since a script is copied for each constant that it is given. */
    private volatile @Nullable Encoded encoded;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Encoded(byte[] source, byte[] digest) {}

    private Script(String text) {
        this.text = text;
    }

    /** Loads the script at this path from the package of the given class. */
    public static Script beside(Class<?> neighbour, String path) {
        return beside(neighbour, path, Map.of());
    }

    /**
     * As {@link #beside(Class, String)}, with other files in place of some that it includes.
     *
     * @param substitutes by the name in the include line, with paths from the package of the given class
     */
    public static Script beside(Class<?> neighbour, String path, Map<String, String> substitutes) {
        URI folder = folderOf(neighbour);
        Map<String, URI> resolved = new HashMap<>();
        substitutes.forEach((name, substitute) -> resolved.put(name, folder.resolve(substitute)));
        return new Script(ENVELOPE.replace("-- the script", read(folder.resolve(path), resolved)));
    }

    /** Returns this script with a Lua constant defined, so that a number that Java needs too is written once. */
    public Script with(String constant, long value) {
        return define(constant, Long.toString(value));
    }

    /** As {@link #with(String, long)}, for a constant text without quotes or backslashes. Never pass users' text. */
    public Script with(String constant, String value) {
        return define(constant, "'" + value + "'");
    }

    private Script define(String constant, String literal) {
        return new Script("local " + constant + " = " + literal + "\n" + text);
    }

    /** Returns a plain {@code EVAL} with no guard, for use while a connection is being examined. */
    public Command eval(List<byte[]> keys, Object... arguments) {
        List<Object> all = new ArrayList<>(List.of(source(), keys.size()));
        all.addAll(keys);
        all.addAll(List.of(arguments));
        all.add("NONE");
        return Command.of(Command.Name.EVAL, all.toArray());
    }

    byte[] source() {
        return encoded().source();
    }

    byte[] digest() {
        return encoded().digest();
    }

    private Encoded encoded() {
        Encoded known = encoded;
        if (known == null) {
            byte[] source = text.getBytes(UTF_8);
            known = new Encoded(source, sha1(source).getBytes(UTF_8));
            encoded = known;
        }
        return known;
    }

    private static URI folderOf(Class<?> neighbour) {
        return URI.create("/" + neighbour.getPackageName().replace('.', '/') + "/");
    }

    private static String read(URI file, Map<String, URI> substitutes) {
        String path = file.getPath();
        try (InputStream in = Objects.requireNonNull(Script.class.getResourceAsStream(path), path)) {
            return INCLUDE.matcher(new String(in.readAllBytes(), UTF_8)).replaceAll(include -> {
                String name = include.group(1);
                return Matcher.quoteReplacement(read(substitutes.getOrDefault(name, file.resolve(name)), substitutes));
            });
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read the script " + path + " from Latchkey's jar.", e);
        }
    }

    private static String sha1(byte[] source) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-1").digest(source));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Redis names scripts by SHA-1, which every JVM must have.", e);
        }
    }
}

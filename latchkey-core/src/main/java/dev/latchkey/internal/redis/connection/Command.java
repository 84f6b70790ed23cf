package dev.latchkey.internal.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;

/** A Redis command with its arguments, which do not change once it is sent. */
public record Command(Name name, List<byte[]> arguments) {
    /** The commands that the client sends itself. Locks and sales are touched only by scripts. */
    public enum Name {
        ASKING,
        CLUSTER,
        CONFIG,
        EVAL,
        EVALSHA,
        INFO,
        PUBLISH,
        SCAN,
        SENTINEL,
        WAIT
    }

    /** Returns a command with these arguments. One that is not a {@code byte[]} is sent as its text. */
    public static Command of(Name name, Object... arguments) {
        List<byte[]> encoded = new ArrayList<>(arguments.length);
        for (Object argument : arguments) {
            encoded.add(
                    argument instanceof byte[] bytes
                            ? bytes
                            : argument.toString().getBytes(UTF_8));
        }
        return new Command(name, encoded);
    }
}

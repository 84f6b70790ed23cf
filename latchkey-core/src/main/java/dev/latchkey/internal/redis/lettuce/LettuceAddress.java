package dev.latchkey.internal.redis.lettuce;

import io.lettuce.core.RedisURI;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where one server is, and how to sign in to it.
 *
 * @param name for messages, and for telling servers apart
 * @param uri null for the address that a caller's Lettuce client keeps to itself
 * @param givenHost the host that the user gave, from which this server was found. Its certificate may be for that name
 */
record LettuceAddress(String name, @Nullable RedisURI uri, String givenHost) {
    static final LettuceAddress CLIENTS_OWN = new LettuceAddress("Redis", null, "");

    static LettuceAddress of(RedisURI uri) {
        String address = uri.getSocket() != null ? uri.getSocket() : uri.getHost() + ":" + uri.getPort();
        return new LettuceAddress("Redis at " + address, uri, Objects.toString(uri.getHost(), ""));
    }

    LettuceAddress foundFrom(String host) {
        return new LettuceAddress(name, uri, host);
    }

    /** Leaves the URI out, since it holds the password. */
    @Override
    public String toString() {
        return name;
    }
}

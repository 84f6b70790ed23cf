package dev.latchkey.internal.redis;

import io.lettuce.core.RedisURI;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One server, and how to sign in to it.
 *
 * @param name for messages
 * @param uri null for the address that a caller's Lettuce client keeps to itself
 * @param givenHost the host that the user gave, from which this server was found
 */
record Server(String name, @Nullable RedisURI uri, String givenHost) {
    static final Server CLIENTS_OWN = new Server("Redis", null, "");

    static Server of(RedisURI uri) {
        String address = uri.getSocket() != null ? uri.getSocket() : uri.getHost() + ":" + uri.getPort();
        return new Server("Redis at " + address, uri, Objects.toString(uri.getHost(), ""));
    }

    /** Returns another server of the deployment that this URI describes, with its password, database and TLS. */
    static Server like(RedisURI uri, String givenHost, String host, int port) {
        Server server = of(RedisURI.builder(uri).withHost(host).withPort(port).build());
        return new Server(server.name, server.uri, givenHost);
    }

    /** Servers are told apart by address. The URI stays out of sight, since it holds the password. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Server server && name.equals(server.name);
    }

    @Override
    public int hashCode() {
        return name.hashCode();
    }

    @Override
    public String toString() {
        return name;
    }
}

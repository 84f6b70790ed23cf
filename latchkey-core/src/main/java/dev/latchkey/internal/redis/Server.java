package dev.latchkey.internal.redis;

import io.lettuce.core.RedisURI;
import org.jspecify.annotations.Nullable;

/**
 * One server, and how to sign in to it.
 *
 * @param name for messages
 * @param uri null for the address that a caller's Lettuce client keeps to itself
 */
record Server(String name, @Nullable RedisURI uri) {
    static final Server CLIENTS_OWN = new Server("Redis", null);

    static Server of(RedisURI uri) {
        return new Server(
                "Redis at " + (uri.getSocket() != null ? uri.getSocket() : uri.getHost() + ":" + uri.getPort()), uri);
    }

    /** Returns another server of the deployment that this URI describes, with its password, database and TLS. */
    static Server like(RedisURI uri, String host, int port) {
        return of(RedisURI.builder(uri).withHost(host).withPort(port).build());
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

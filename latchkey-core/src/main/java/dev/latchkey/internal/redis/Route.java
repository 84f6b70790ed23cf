package dev.latchkey.internal.redis;

import io.lettuce.core.api.StatefulRedisConnection;
import org.jspecify.annotations.Nullable;

/** One session's way to one server. */
final class Route {
    final Server server;
    final Link<StatefulRedisConnection<byte[], byte[]>> link;

    private @Nullable Acknowledger acknowledger;

    Route(Server server, Link<StatefulRedisConnection<byte[], byte[]>> link) {
        this.server = server;
        this.link = link;
    }

    /** {@code WAIT} speaks only for its own socket, so each connection has an acknowledger of its own. */
    synchronized Acknowledger acknowledger(StatefulRedisConnection<byte[], byte[]> connection, Session session) {
        if (acknowledger == null || !acknowledger.connection.equals(connection)) {
            acknowledger = new Acknowledger(connection, session.replicas, session.timeout());
        }
        return acknowledger;
    }
}

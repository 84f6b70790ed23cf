package dev.latchkey.internal.redis;

import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.Server;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A connection, and the incarnation of the server that was found at its other end. Calls go over no other kind. */
public record ExaminedConnection(Connection connection, Incarnation incarnation) {
    /** Opens such connections. */
    public interface Opener {
        /** Dials the server and examines it. Never throws: every failure comes through the future. */
        CompletableFuture<ExaminedConnection> open(Server server, Duration timeout);
    }
}

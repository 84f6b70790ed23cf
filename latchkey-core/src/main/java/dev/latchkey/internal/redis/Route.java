package dev.latchkey.internal.redis;

import dev.latchkey.internal.redis.connection.ReconnectingConnection;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One {@link ScriptRunner}'s connection to one server. */
final class Route {
    private final Server server;
    private final ReconnectingConnection<ExaminedConnection> connection;
    private final Scheduler scheduler;
    private final Duration timeout;

    private @Nullable ReplicaWait replicaWait;

    Route(Server server, ExaminedConnection.Opener opener, Scheduler scheduler, Duration timeout, Runnable onTrouble) {
        this.server = server;
        this.scheduler = scheduler;
        this.timeout = timeout;
        this.connection = ReconnectingConnection.pinging(
                dialTimeout -> opener.open(server, dialTimeout),
                ExaminedConnection::connection,
                scheduler,
                timeout,
                onTrouble);
    }

    Server server() {
        return server;
    }

    ReconnectingConnection<ExaminedConnection> connection() {
        return connection;
    }

    /** {@code WAIT} covers only the writes of its own socket, so each new connection gets a new one. */
    synchronized ReplicaWait replicaWaitOn(ExaminedConnection open) {
        if (replicaWait == null || !replicaWait.serves(open)) {
            replicaWait = new ReplicaWait(open, scheduler, timeout);
        }
        return replicaWait;
    }
}

package dev.latchkey.internal.redis;

import org.jspecify.annotations.Nullable;

/** One session's way to one server. */
final class Route {
    final Server server;
    final ReconnectingConnection<Wire> link;

    private @Nullable Acknowledger acknowledger;

    Route(Server server, ReconnectingConnection<Wire> link) {
        this.server = server;
        this.link = link;
    }

    /** {@code WAIT} speaks only for its own socket, so each connection has an acknowledger of its own. */
    synchronized Acknowledger acknowledger(Wire wire, ScriptRunner runner) {
        if (acknowledger == null || !acknowledger.serves(wire)) {
            acknowledger = new Acknowledger(wire, runner.scheduler, runner.timeout());
        }
        return acknowledger;
    }
}

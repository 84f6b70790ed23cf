package dev.latchkey.internal.redis;

import org.jspecify.annotations.Nullable;

/** One session's way to one server. */
final class Route {
    final Server server;
    final Link<Wire> link;

    private @Nullable Acknowledger acknowledger;

    Route(Server server, Link<Wire> link) {
        this.server = server;
        this.link = link;
    }

    /** {@code WAIT} speaks only for its own socket, so each connection has an acknowledger of its own. */
    synchronized Acknowledger acknowledger(Wire wire, Session session) {
        if (acknowledger == null || !acknowledger.serves(wire)) {
            acknowledger = new Acknowledger(wire, session.scheduler, session.timeout());
        }
        return acknowledger;
    }
}

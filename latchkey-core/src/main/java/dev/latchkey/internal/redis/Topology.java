package dev.latchkey.internal.redis;

import java.util.Optional;
import java.util.Set;

/** Knows which server takes the writes for a slot. Safe for many threads, and no method blocks. */
interface Topology {
    Server primaryOf(int slot);

    Set<Server> primaries();

    /** Returns whether the keys of one call must share a slot. */
    default boolean isSharded() {
        return false;
    }

    /** Starts to keep up with changes. The task runs whenever {@link #primaries} may have changed. */
    default void watch(Runnable onUpdate) {}

    /** Hints that a primary is failing, so that its successor is looked for sooner. */
    default void suspect() {}

    /** Takes note of a {@code MOVED} or {@code ASK} reply from this server, and returns where it points. */
    default Optional<Server> redirect(Server from, String errorReply) {
        return Optional.empty();
    }

    default void close() {}

    /** One address, which always leads to the primary. */
    record Fixed(Server server) implements Topology {
        @Override
        public Server primaryOf(int slot) {
            return server;
        }

        @Override
        public Set<Server> primaries() {
            return Set.of(server);
        }
    }
}

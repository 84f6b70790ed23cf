package dev.latchkey.internal.redis;

import dev.latchkey.internal.redis.connection.Server;
import java.util.Optional;
import java.util.Set;

/** Knows which server takes the writes for a slot. Safe for many threads, and no method blocks. */
public interface Router {
    /**
     * Returns the best guess: a server that is not the primary refuses or redirects the call. It must not be called while
     * {@link #undiscovered} is present.
     */
    Server primaryOf(int slot);

    /** Returns the servers to stay connected to. */
    Set<Server> primaries();

    /** Returns how keys are spread over the primaries. Once discovered it must not change, since lanes depend on it. */
    Sharding sharding();

    /** Returns why there is no primary to send to, as long as Redis has never answered. */
    default Optional<Failure> undiscovered() {
        return Optional.empty();
    }

    /** Hints that a primary is failing, so that its successor is looked for sooner. */
    default void suspect() {}

    /** Takes note of a {@code MOVED} or {@code ASK} reply from this server, and returns where it points. */
    default Optional<Server> redirect(Server from, String errorReply) {
        return Optional.empty();
    }
}

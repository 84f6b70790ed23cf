package dev.latchkey.internal.redis;

import io.lettuce.core.api.StatefulRedisConnection;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Knows which server takes the writes for a slot. Safe for many threads, and no method blocks. */
interface Topology {
    Server primaryOf(int slot);

    Set<Server> primaries();

    /** It changes at most once, from {@link Sharding#UNDISCOVERED}. */
    Sharding sharding();

    default boolean isCluster() {
        return sharding().kind() == Sharding.Kind.CLUSTER;
    }

    /** Returns whether a new primary can only be found by dialling the same address again. */
    default boolean isOneAddress() {
        return false;
    }

    /** Returns why there is no primary to send to, as long as nobody has answered yet. */
    default Optional<Failure> undiscovered() {
        return Optional.empty();
    }

    /** Starts to keep up with changes. The task runs whenever {@link #primaries} may have changed. */
    default void watch(Runnable onUpdate) {}

    /** Hints that a primary is failing, so that its successor is looked for sooner. */
    default void suspect() {}

    /** Takes note of a {@code MOVED} or {@code ASK} reply from this server, and returns where it points. */
    default Optional<Server> redirect(Server from, String errorReply) {
        return Optional.empty();
    }

    /**
     * Where a primary keeps what is about itself.
     *
     * @param nodeId its id in a cluster, which outlasts a restart; otherwise empty
     */
    record Home(int slot, String nodeId) {
        static final Home ONLY = new Home(0, "");
    }

    /** Finds a primary's home, over this connection to it. */
    default CompletableFuture<Home> home(Server primary, StatefulRedisConnection<byte[], byte[]> connection) {
        return CompletableFuture.completedFuture(Home.ONLY);
    }

    /** Lends an idle connection to a primary, at each of its heartbeats, for questions about the others. */
    default void consult(Server primary, StatefulRedisConnection<byte[], byte[]> connection) {}

    /** Returns how many replicas others could promote in this primary's place, if those others can be asked about it. */
    default int successors(Server primary, boolean hasReplicated) {
        return 0;
    }

    /** Returns the latest time as of which a majority of those others is known to have been in touch with this primary. */
    default long confirmedNanos(Server primary) {
        return Majority.NO_VOTE;
    }

    /** Returns how this primary's rights weaken {@link #confirmedNanos}, with the cure. */
    default Optional<String> missingProtection(Server primary) {
        return Optional.empty();
    }

    default void close() {}

    /** One address, which always leads to the primary. */
    record Fixed(Server server, Sharding sharding) implements Topology {
        @Override
        public boolean isOneAddress() {
            return true;
        }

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

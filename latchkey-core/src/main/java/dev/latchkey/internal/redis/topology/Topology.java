package dev.latchkey.internal.redis.topology;

import dev.latchkey.internal.redis.Router;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.Server;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * One kind of deployment: where its primaries are, and what those who could replace a primary say about it. Safe for many
 * threads, and no method but {@link #close} blocks.
 */
public interface Topology extends Router {
    /** Returns whether a new primary can only be found by dialling the same address again. */
    default boolean isOneAddress() {
        return false;
    }

    /** Starts to keep up with changes. The task runs whenever {@link #primaries} may have changed. */
    default void watch(Runnable onUpdate) {}

    /**
     * Where a primary keeps the key that marks its grace period.
     *
     * @param nodeId its id in a cluster, which outlasts a restart; otherwise empty
     */
    record MarkerPlace(int slot, String nodeId) {
        static final MarkerPlace UNSHARDED = new MarkerPlace(0, "");
    }

    /** Finds the place of a primary's marker, over this connection to it. */
    default CompletableFuture<MarkerPlace> markerPlace(Server primary, Connection connection) {
        return CompletableFuture.completedFuture(MarkerPlace.UNSHARDED);
    }

    /** Lends an idle connection to a primary, at each of its heartbeats, for questions about the other servers. */
    default void onHeartbeat(Server primary, Connection connection) {}

    /**
     * Returns how many replicas the Sentinels or the cluster could promote in this primary's place. If there are any,
     * writes count without them only while {@link #confirmedNanos} is recent, so override the two together.
     */
    default int promotableReplicas(Server primary, boolean hasReplicated) {
        return 0;
    }

    /** Returns when a majority of the Sentinels, or of the cluster's primaries, was last in touch with this primary. */
    default long confirmedNanos(Server primary) {
        return Majority.NO_VOTE;
    }

    /** Returns how this primary's ACL weakens {@link #confirmedNanos}, with the cure. */
    default Optional<String> missingProtection(Server primary) {
        return Optional.empty();
    }

    /** Stops watching, and closes the connections that this has opened. */
    default void close() {}
}

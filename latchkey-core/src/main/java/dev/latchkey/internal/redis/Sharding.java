package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.SlotHash;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How a deployment spreads its keys over servers, which decides whose keys may share a call.
 *
 * @param checksSlots whether it refuses a script with keys of two slots. Unlike the kind, this is the same for all users
 */
record Sharding(Kind kind, boolean checksSlots) {
    static final Sharding UNDISCOVERED = new Sharding(Kind.UNDISCOVERED, true);
    static final Sharding NONE = new Sharding(Kind.NONE, false);
    static final Sharding CLUSTER = new Sharding(Kind.CLUSTER, true);

    private static final Logger LOG = LoggerFactory.getLogger(Sharding.class);

    enum Kind {
        /** Nobody has answered yet. */
        UNDISCOVERED,
        /** One server, which says that it has no cluster support. */
        NONE,
        /** A Redis Cluster. */
        CLUSTER,
        /** One address that does not say. It may be a proxy that sends a call to the server of its first key. */
        UNTOLD,
        /** One address behind which several servers have answered. */
        PROXIED
    }

    /** A proxy may hash keys in its own way, so even two of one slot can be on different servers there. */
    Lane laneOf(int slot, byte[] firstKey) {
        return switch (kind) {
            case NONE -> Lane.ALL;
            case CLUSTER -> new Lane(slot, "", false);
            default -> new Lane(slot, new String(firstKey, UTF_8), kind == Kind.UNDISCOVERED);
        };
    }

    /** Asks whatever this connection has reached. */
    static CompletableFuture<Sharding> of(StatefulRedisConnection<byte[], byte[]> connection) {
        Probe probe = new Probe(connection);
        return probe.insist(() -> connection.async().clusterSlots())
                .thenApply(slots -> CLUSTER)
                .exceptionallyCompose(refusal -> behind(probe, ErrorReply.lasting(refusal)));
    }

    /**
     * Examines an address that has answered {@code CLUSTER SLOTS} with this error. A proxy may have passed that answer on
     * from one of its servers, so scripts for several slots are asked where they ran.
     */
    private static CompletableFuture<Sharding> behind(Probe probe, ErrorReply refusal) {
        if (refusal.code().equals("NOPERM")) {
            LOG.info("Redis denies CLUSTER SLOTS, so each lock gets calls of its own, which is slower."
                    + " Give the ACL user +cluster|slots to cure this.");
        }
        List<CompletableFuture<String>> runIds =
                Probe.spreadSlots().mapToObj(probe::serverOf).toList();
        return CompletableFuture.allOf(runIds.toArray(CompletableFuture<?>[]::new))
                .thenCombine(probe.keepsApart(0, SlotHash.SLOT_COUNT - 1), (all, checksSlots) -> {
                    long servers = runIds.stream()
                            .map(CompletableFuture::join)
                            .filter(id -> !id.isEmpty())
                            .distinct()
                            .count();
                    if (servers > 1) {
                        return new Sharding(Kind.PROXIED, checksSlots);
                    }
                    boolean saysNone = refusal.text().contains("cluster support disabled");
                    return saysNone && !checksSlots ? NONE : new Sharding(Kind.UNTOLD, checksSlots);
                });
    }
}

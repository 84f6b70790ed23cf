package dev.latchkey.localredis;

import static dev.latchkey.localredis.Poller.check;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

/**
 * A slot on its way from one shard of a {@link LocalCluster} to another. Meanwhile a command gets {@code ASK} if its keys
 * have left, and {@code TRYAGAIN} if only some have. Each step finds the two shards' present primaries, so a move can go
 * on after a failover has been healed.
 */
public final class SlotMove {
    private static final String MIGRATE_TIMEOUT_MILLIS = "5000";

    /** What a move needs from its cluster. */
    interface Cluster {
        String idOf(LocalRedis node);

        /** Throws unless all nodes within reach name the same primary for this member's shard. */
        LocalRedis agreedPrimary(LocalRedis member);

        /** Throws unless all nodes within reach name the same owner. */
        LocalRedis agreedOwnerOf(int slot);

        void requireHealthyShard(LocalRedis member);

        void moveFinished(int slot);
    }

    private final Cluster cluster;
    private final Poller poller;
    private final int slot;
    private final String slotText;
    private final LocalRedis inSourceShard;
    private final LocalRedis inTargetShard;
    private boolean handedOver;
    private boolean finished;

    SlotMove(Cluster cluster, Poller poller, int slot, LocalRedis inSourceShard, LocalRedis inTargetShard) {
        this.cluster = cluster;
        this.poller = poller;
        this.slot = slot;
        this.slotText = Integer.toString(slot);
        this.inSourceShard = inSourceShard;
        this.inTargetShard = inTargetShard;
    }

    /** How many of the slot's keys the old shard still has. */
    public int keysLeft() {
        return Integer.parseInt(primaryOf(inSourceShard).call("CLUSTER", "COUNTKEYSINSLOT", slotText));
    }

    /** Moves up to this many more keys, one at a time. */
    public void moveKeys(int count) {
        LocalTopology.requireBetween("The number of keys", count, 0, Integer.MAX_VALUE);
        check(!handedOver, "The move of slot " + slot + " has finished; begin another");
        requireHealthyShards();
        poller.until(
                "the keys of slot " + slot + " to move",
                () -> migrate(cluster.agreedPrimary(inSourceShard), cluster.agreedPrimary(inTargetShard), count));
    }

    /**
     * Moves the remaining keys, gives the slot to the new shard, and waits until every node within reach knows. A second
     * call changes nothing.
     *
     * @return the new shard's primary
     */
    public LocalRedis finish() {
        if (!finished) {
            requireHealthyShards();
            poller.until("slot " + slot + " to change hands", this::handOver);
            cluster.moveFinished(slot);
            finished = true;
        }
        return primaryOf(inTargetShard);
    }

    private void handOver() {
        LocalRedis source = cluster.agreedPrimary(inSourceShard);
        LocalRedis target = cluster.agreedPrimary(inTargetShard);
        if (!namesAsOwner(target, target)) {
            migrate(source, target, Integer.MAX_VALUE);
            target.call("CLUSTER", "SETSLOT", slotText, "NODE", cluster.idOf(target));
        }
        handedOver = true;
        source.call("CLUSTER", "SETSLOT", slotText, "NODE", cluster.idOf(target));
        check(cluster.agreedOwnerOf(slot).equals(target), "the nodes name another owner");
    }

    private boolean namesAsOwner(LocalRedis observer, LocalRedis primary) {
        return ClusterNode.seenBy(observer).stream()
                .anyMatch(node -> node.port() == primary.port() && node.slots().get(slot));
    }

    /** Sets IMPORTING and MIGRATING each time, because a promoted replica may not have them. */
    private void migrate(LocalRedis source, LocalRedis target, int count) {
        if (!namesAsOwner(target, source)) {
            // An importing node ignores a failover of the source, and then refuses the keys as belonging to nobody.
            target.call("CLUSTER", "SETSLOT", slotText, "NODE", cluster.idOf(source));
        }
        target.call("CLUSTER", "SETSLOT", slotText, "IMPORTING", cluster.idOf(source));
        source.call("CLUSTER", "SETSLOT", slotText, "MIGRATING", cluster.idOf(target));
        String port = Integer.toString(target.port());
        // This charset returns a key byte for byte, whether it is text or not.
        try (RespConnection from = new RespConnection(source.port(), ISO_8859_1)) {
            for (int i = 0;
                    i < count
                            && !from.call("CLUSTER", "COUNTKEYSINSLOT", slotText)
                                    .equals("0");
                    i++) {
                String key = from.call("CLUSTER", "GETKEYSINSLOT", slotText, "1");
                from.call("MIGRATE", Loopback.HOST, port, "", "0", MIGRATE_TIMEOUT_MILLIS, "REPLACE", "KEYS", key);
            }
        }
    }

    private void requireHealthyShards() {
        cluster.requireHealthyShard(inSourceShard);
        cluster.requireHealthyShard(inTargetShard);
    }

    private LocalRedis primaryOf(LocalRedis member) {
        return poller.get("agreement on the primary", () -> cluster.agreedPrimary(member));
    }
}

package dev.latchkey.localredis;

import static dev.latchkey.localredis.Patience.check;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

/**
 * A slot on its way from one shard of a {@link LocalCluster} to another. Meanwhile a command gets {@code ASK} if its keys
 * have left, and {@code TRYAGAIN} if only some have. Each step finds the two shards' present primaries, so a move can go
 * on after a failover has been healed.
 */
public final class SlotMove {
    private static final String MIGRATE_TIMEOUT_MILLIS = "5000";

    private final LocalCluster cluster;
    private final int slot;
    private final String slotText;
    private final LocalRedis inSourceShard;
    private final LocalRedis inTargetShard;
    private boolean handedOver;
    private boolean finished;

    SlotMove(LocalCluster cluster, int slot, LocalRedis inSourceShard, LocalRedis inTargetShard) {
        this.cluster = cluster;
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
        requireWholeShards();
        cluster.patience.until(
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
            requireWholeShards();
            cluster.patience.until("slot " + slot + " to change hands", this::handOver);
            cluster.forgetMove(slot);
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

    /** Sets the marks each time, because a promoted replica may not have them. */
    private void migrate(LocalRedis source, LocalRedis target, int count) {
        if (!namesAsOwner(target, source)) {
            // An importing node ignores a failover of the source, and then refuses the keys as belonging to nobody.
            target.call("CLUSTER", "SETSLOT", slotText, "NODE", cluster.idOf(source));
        }
        target.call("CLUSTER", "SETSLOT", slotText, "IMPORTING", cluster.idOf(source));
        source.call("CLUSTER", "SETSLOT", slotText, "MIGRATING", cluster.idOf(target));
        String port = Integer.toString(target.port());
        // This charset returns a key byte for byte, whether it is text or not.
        try (Connection from = new Connection(source.port(), ISO_8859_1)) {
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

    private void requireWholeShards() {
        cluster.requireWhole(inSourceShard);
        cluster.requireWhole(inTargetShard);
    }

    private LocalRedis primaryOf(LocalRedis member) {
        return cluster.patience.get("agreement on the primary", () -> cluster.agreedPrimary(member));
    }
}

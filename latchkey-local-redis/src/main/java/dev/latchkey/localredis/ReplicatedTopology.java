package dev.latchkey.localredis;

import static dev.latchkey.localredis.Poller.check;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Primaries with replicas that take over by themselves. A <em>shard</em> is a primary and its replicas: its members
 * never change, though their roles do. Waits give up after 30 s plus ten failure timeouts.
 */
public abstract sealed class ReplicatedTopology extends LocalTopology permits LocalSentinels, LocalCluster {
    final Poller poller;
    final int shardSize;
    final Duration failureTimeout;

    private final Set<LocalRedis> cut = ConcurrentHashMap.newKeySet();
    private final Set<LocalRedis> partitioned = ConcurrentHashMap.newKeySet();

    ReplicatedTopology(TopologySettings settings) {
        this.shardSize = settings.replicas() + 1;
        this.failureTimeout = settings.failureTimeout();
        this.poller = new Poller(failureTimeout.multipliedBy(10).plusSeconds(30));
    }

    /** The URL to give a client. */
    public abstract String url();

    /** The primary that is named for this key now. A failed one is named until it has been replaced. */
    public abstract LocalRedis primaryOf(String key);

    /** The other members of a primary's shard, whatever state they are in. */
    public final List<LocalRedis> replicasOf(LocalRedis primary) {
        return shardOf(primary).stream()
                .filter(member -> !member.equals(primary))
                .toList();
    }

    /**
     * Stops a running server from receiving replication until it is healed. Its primary takes writes as before, and it
     * can still be promoted without them, however long the cut has lasted.
     */
    public final void cutReplication(LocalRedis replica) {
        requireServer(replica);
        requireRunning(replica);
        cut.add(replica);
        poller.until("the cut of " + replica, () -> {
            Replication.allowSyncing(replica, false);
            dropLinkToPrimary(replica);
        });
    }

    /**
     * Parts a running server from the other servers and the Sentinels until it is healed. Clients still reach it, so a
     * primary goes on taking writes that will be lost.
     */
    public final void partition(LocalRedis server) {
        cutReplication(server);
        partitioned.add(server);
        poller.until("the partition of " + server, () -> admitPeers(server, false));
    }

    /**
     * Asks for a planned failover, as an operator would, and waits as {@link #awaitFailover} does.
     *
     * @return the new primary
     */
    public final LocalRedis failOver(LocalRedis primary) {
        requireReplaceable(primary);
        check(isReachable(primary), primary + " has failed already; call awaitFailover");
        return plannedFailover(primary);
    }

    /**
     * Kills a primary and waits as {@link #awaitFailover} does.
     *
     * @return the new primary
     */
    public final LocalRedis killAndFailOver(LocalRedis primary) {
        requireReplaceable(primary);
        primary.kill();
        return awaitFailover(primary);
    }

    /**
     * Waits until another member of the shard is primary, and every Sentinel or cluster node within reach says so. Use it
     * after killing, freezing or partitioning a primary.
     *
     * @return the new primary
     */
    public final LocalRedis awaitFailover(LocalRedis oldPrimary) {
        requireServer(oldPrimary);
        return poller.get("a successor to " + oldPrimary, () -> successorOf(oldPrimary));
    }

    @Override
    public final void heal(LocalRedis server) {
        super.heal(server);
        if (partitioned.contains(server)) {
            poller.until("the return of " + server, () -> admitPeers(server, true));
            partitioned.remove(server);
        }
        if (cut.contains(server)) {
            poller.until("the return of " + server, () -> Replication.allowSyncing(server, true));
            cut.remove(server);
        }
    }

    @Override
    public final void awaitHealthy() {
        super.awaitHealthy();
        check(cut.isEmpty(), cut + " is cut off; heal it first");
        poller.until("the servers to be healthy", this::checkHealthy);
    }

    abstract void checkHealthy();

    /** Throws unless all who are within reach name the same primary for this member's shard. */
    abstract LocalRedis agreedPrimary(LocalRedis member);

    abstract LocalRedis plannedFailover(LocalRedis primary);

    abstract void dropLinkToPrimary(LocalRedis server);

    void admitPeers(LocalRedis server, boolean admitted) {
        Replication.admitPeers(server, admitted);
    }

    final LocalRedis successorOf(LocalRedis oldPrimary) {
        LocalRedis primary = agreedPrimary(oldPrimary);
        check(!primary.equals(oldPrimary), "it is still named as the primary");
        check(isReachable(primary) && Replication.isPrimary(primary), primary + " has not taken over");
        return primary;
    }

    final List<LocalRedis> shardOf(LocalRedis member) {
        requireServer(member);
        int first = servers().indexOf(member) / shardSize * shardSize;
        return servers().subList(first, first + shardSize);
    }

    final boolean isReachable(LocalRedis server) {
        return server.isRunning() && !partitioned.contains(server);
    }

    final boolean isCut(LocalRedis server) {
        return cut.contains(server);
    }

    final LocalRedis serverAt(int port) {
        return servers().stream()
                .filter(server -> server.port() == port)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("no server of this topology is on port " + port));
    }

    private void requireReplaceable(LocalRedis primary) {
        check(
                replicasOf(primary).stream().anyMatch(this::isReachable),
                primary + " has no replica within reach; heal one first");
        if (!poller.get("agreement on the primary", () -> agreedPrimary(primary))
                .equals(primary)) {
            throw new IllegalArgumentException(primary + " is not a primary; ask primaryOf(key)");
        }
    }
}

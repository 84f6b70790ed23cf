package dev.latchkey.lab.chaos;

import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalSentinels;
import dev.latchkey.localredis.LocalServers;
import dev.latchkey.localredis.LocalTopology;
import dev.latchkey.localredis.ReplicatedTopology;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The Redis processes of a run, and the parts that they play.
 *
 * <p>No replica is promoted unless a fault asks for it. A busy machine would otherwise add failovers of its own, and one
 * that met an emptied replica or a moving slot would lose writes at every level.
 */
record Servers(Topology topology, LocalTopology group) implements AutoCloseable {
    /** The smallest quorum, where one fault leaves no vote to spare. */
    private static final int VOTERS = 3;

    private static final int SHARDS = 3;
    private static final int MAX_NAMES_TRIED = 200;
    private static final String NO_FAILOVER = "cluster-replica-no-failover";
    private static final String REACHABLE_QUORUM = "2";
    private static final String UNREACHABLE_QUORUM = "4";

    static Servers start(Topology topology) {
        LocalTopology group = switch (topology) {
            case SINGLE -> LocalServers.start(1);
            case SENTINEL -> LocalSentinels.start();
            case CLUSTER ->
                LocalCluster.builder(SHARDS).config(NO_FAILOVER, "yes").start();
            case QUORUM -> LocalServers.start(VOTERS + 1);
        };
        Servers servers = new Servers(topology, group);
        servers.setSentinelQuorum(UNREACHABLE_QUORUM);
        return servers;
    }

    /** Lets the servers notice that a primary has failed, and returns once they have replaced it. */
    void replace(LocalRedis failed) {
        allowPromotion(failed, true);
        replicated().awaitFailover(failed);
        allowPromotion(failed, false);
    }

    private void allowPromotion(LocalRedis failed, boolean allowed) {
        if (topology == Topology.CLUSTER) {
            replicated()
                    .replicasOf(failed)
                    .forEach(heir -> heir.call("CONFIG", "SET", NO_FAILOVER, allowed ? "no" : "yes"));
        }
        setSentinelQuorum(allowed ? REACHABLE_QUORUM : UNREACHABLE_QUORUM);
    }

    private void setSentinelQuorum(String quorum) {
        sentinels().stream()
                .filter(LocalRedis::isRunning)
                .forEach(sentinel -> sentinel.call("SENTINEL", "SET", LocalSentinels.NAME, "quorum", quorum));
    }

    /** Where the values and the sale are. Beside a quorum, that is a server of their own. */
    String url() {
        return group instanceof ReplicatedTopology replicated
                ? replicated.url()
                : group.servers().get(0).url();
    }

    List<LocalRedis> voters() {
        return topology == Topology.QUORUM ? group.servers().subList(1, VOTERS + 1) : List.of();
    }

    List<LocalRedis> sentinels() {
        return group instanceof LocalSentinels watched ? watched.sentinels() : List.of();
    }

    List<LocalRedis> running() {
        return group.servers().stream().filter(LocalRedis::isRunning).toList();
    }

    List<LocalRedis> all() {
        return Stream.concat(group.servers().stream(), sentinels().stream()).toList();
    }

    ReplicatedTopology replicated() {
        return (ReplicatedTopology) group;
    }

    /** Where a key is. Beside a quorum, that holds only for the values and the sale. */
    LocalRedis primaryOf(String key) {
        return topology.isReplicated()
                ? replicated().primaryOf(key)
                : group.servers().get(0);
    }

    /** Returns a name that begins with the stem and whose key, after the prefix, belongs on this primary. */
    static String nameOn(LocalRedis primary, String prefix, String stem) {
        for (int i = 0; i < MAX_NAMES_TRIED; i++) {
            try {
                primary.call("EXISTS", prefix + stem + "-" + i);
                return stem + "-" + i;
            } catch (IllegalStateException redirected) {
                // Another shard has this slot.
            }
        }
        throw new IllegalStateException(primary + " serves no key.");
    }

    /** Turns a server's append-only file on or off, also for its next start. */
    static void appendOnly(LocalRedis server, boolean on) {
        server.call("CONFIG", "SET", "appendonly", on ? "yes" : "no");
        server.call("CONFIG", "REWRITE");
    }

    /** Gives each server that is without one a complete append-only file again. */
    void restoreAppendOnlyFiles() throws InterruptedException {
        for (LocalRedis server : group.servers()) {
            if ("0".equals(server.info("persistence").get("aof_enabled"))) {
                appendOnly(server, true);
                Poll.until(server + " to write its append-only file", () -> {
                    Map<String, String> file = server.info("persistence");
                    return "0".equals(file.get("aof_rewrite_in_progress"))
                            && "0".equals(file.get("aof_rewrite_scheduled"));
                });
            }
        }
    }

    @Override
    public void close() {
        group.close();
    }
}

package dev.latchkey.internal.redis.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.Sharding;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.redis.topology.SingleAddress;
import dev.latchkey.internal.redis.topology.Topology;
import dev.latchkey.internal.threads.Scheduler;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** The servers of one schedule. As it stands, it is one address that leads to whichever server is the primary. */
class Deployment {
    /** Only so many slots are in use, which keeps a cluster's map cheap to copy. */
    static final int SLOTS = 6;

    final World world;
    private final List<Shard> shards = new ArrayList<>();
    private final Map<Integer, Node> nodes = new LinkedHashMap<>();

    Deployment(World world, int shardCount, int replicas) {
        this.world = world;
        for (int i = 1; i <= shardCount; i++) {
            Shard shard = new Shard(world, 10 * i, replicas);
            shards.add(shard);
            shard.nodes().forEach(this::add);
        }
    }

    final void add(Node node) {
        nodes.put(node.port, node);
    }

    final List<Shard> shards() {
        return shards;
    }

    final List<Node> nodes() {
        return List.copyOf(nodes.values());
    }

    final int replicas() {
        return shards.get(0).nodes().size() - 1;
    }

    /** Port 0 is the address that follows the primary. */
    final Node nodeAt(int port) {
        return port == 0 ? shards.get(0).primary() : nodes.get(port);
    }

    /** Returns the client's real topology for these servers. */
    Topology discover(IntFunction<Server> addresses, Scheduler scheduler) {
        return new SingleAddress(addresses.apply(0), Sharding.NONE);
    }

    /** Returns whether a majority of Sentinels or primaries can tell a client that a primary is cut off. */
    boolean hasVoters() {
        return false;
    }

    int sentinels() {
        return 0;
    }

    /** Answers {@code CLUSTER} or {@code SENTINEL}. */
    List<Object> describe(Node asked, String subcommand) {
        throw new AssertionError("The model does not know " + subcommand);
    }

    /** Returns the error by which a cluster node turns a script with these keys away, or null. */
    String redirect(Node asked, List<byte[]> keys, boolean asking) {
        return null;
    }

    void isolate(Node node) {
        node.isolatedNanos = world.now();
    }

    void failOver(Shard shard) {
        shard.failOver();
    }

    /** Returns an array reply, with strings and integers in the form that a connection gives them. */
    static List<Object> array(Object... values) {
        List<Object> encoded = new ArrayList<>(values.length);
        for (Object value : values) {
            encoded.add(
                    value instanceof String text
                            ? text.getBytes(UTF_8)
                            : value instanceof Integer n ? Long.valueOf(n) : value);
        }
        return encoded;
    }
}

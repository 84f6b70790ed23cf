package dev.latchkey.internal.redis.topology;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.Server;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** One node's answer to {@code CLUSTER SLOTS}. */
record ClusterSlots(List<Range> ranges) {
    static final Command COMMAND = Command.of(Command.Name.CLUSTER, "SLOTS");

    // A range is its first slot, its last slot, its primary and then its replicas. A node is its host, port and id.
    private static final int FIRST_NODE = 2;
    private static final int NODE_ID = 2;

    /** Consecutive slots, with the primary first among the servers. */
    record Range(int first, int last, String primaryId, List<Server> servers) {
        Server primary() {
            return servers.get(0);
        }

        int replicas() {
            return servers.size() - 1;
        }
    }

    static CompletableFuture<ClusterSlots> ask(Server node, Connection connection) {
        return connection.send(COMMAND).thenApply(reply -> parse(node, reply));
    }

    static ClusterSlots parse(Server asked, List<Object> reply) {
        return new ClusterSlots(
                reply.stream().map(range -> range(asked, (List<?>) range)).toList());
    }

    private static Range range(Server asked, List<?> range) {
        List<Server> servers = range.subList(FIRST_NODE, range.size()).stream()
                .map(node -> (List<?>) node)
                .map(node -> serverAt(
                        asked,
                        node.get(0) instanceof byte[] host ? new String(host, UTF_8) : "",
                        ((Long) node.get(1)).intValue()))
                .toList();
        byte[] primaryId = (byte[]) ((List<?>) range.get(FIRST_NODE)).get(NODE_ID);
        return new Range(
                ((Long) range.get(0)).intValue(),
                ((Long) range.get(1)).intValue(),
                new String(primaryId, UTF_8),
                servers);
    }

    /** A node that does not know its own address leaves the host out. */
    static Server serverAt(Server asked, String host, int port) {
        return asked.sibling(host.isEmpty() || host.equals("?") ? asked.host() : host, port);
    }

    /** Returns the range with the highest slots of each primary, which are the last that resharding takes from it. */
    Map<Server, Range> highestRanges() {
        Map<Server, Range> highest = new HashMap<>();
        ranges.forEach(range ->
                highest.merge(range.primary(), range, (one, other) -> one.last() > other.last() ? one : other));
        return highest;
    }
}

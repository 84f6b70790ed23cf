package dev.latchkey.internal.redis.topology;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.ErrorReply;
import dev.latchkey.internal.redis.connection.ReconnectingConnection;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.threads.Scheduler;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Which of a cluster's primaries vouch for another: those that show it as a healthy owner of slots in {@code CLUSTER
 * NODES}, as of when the {@link BusProbe} last saw them reach it. They are asked only while some call wants to know, which
 * is while a primary has a replica that is silent.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A question that fails is asked again at the next heartbeat.
final class ClusterVotes {
    private static final long INTEREST_NANOS = SECONDS.toNanos(30);
    private static final Command NODES = Command.of(Command.Name.CLUSTER, "NODES");
    private static final Pattern FAILING = Pattern.compile("\\bfail\\b");
    private static final int ID = 0;
    private static final int FLAGS = 2;
    private static final int PING_SENT = 4;
    private static final int LINK = 7;
    private static final int FIRST_SLOT = 8;

    private final Scheduler scheduler;
    private final BusProbe probe;

    /** For each voter, when it last vouched for each node id. */
    private final Map<Server, Map<String, Long>> votes = new HashMap<>();

    /** Known only while the voters are asked, which is when it matters. */
    private final Set<Server> denyingNodes = ConcurrentHashMap.newKeySet();

    private volatile long interestUntilNanos;

    ClusterVotes(Scheduler scheduler) {
        this.probe = new BusProbe(scheduler);
        this.scheduler = scheduler;
    }

    /** Asks a node for its id. */
    static CompletableFuture<String> ownId(Connection connection) {
        return connection
                .sendForText(NODES)
                .handle((nodes, denied) -> Objects.toString(nodes, "")
                        .lines()
                        .filter(line -> line.contains(" myself,"))
                        .map(line -> line.split(" ", 2)[ID])
                        .findAny()
                        .orElse("unknown"));
    }

    void askIfWanted(Server voter, Connection connection) {
        long sentNanos = scheduler.nowNanos();
        if (sentNanos >= interestUntilNanos) {
            var unused = probe.stopListening(false);
            denyingNodes.remove(voter);
            probe.checkRights(voter, connection);
        } else {
            probe.publish(voter, connection);
            connection.sendForText(NODES).whenComplete((nodes, error) -> {
                if (error == null) {
                    count(voter, nodes, sentNanos);
                } else if (ErrorReply.isDenied(error)) {
                    ClusterSlots.ask(voter, connection)
                            .whenComplete((slots, failed) ->
                                    countOwners(voter, failed == null ? slots.ranges() : List.of(), sentNanos));
                }
            });
        }
    }

    /** The fallback without {@code CLUSTER NODES}. The slots show who has been replaced, but not who is failing. */
    private synchronized void countOwners(Server voter, List<ClusterSlots.Range> ranges, long sentNanos) {
        Map<String, Long> vouched = new HashMap<>();
        ranges.forEach(range -> vouched.put(range.primaryId(), sentNanos));
        denyingNodes.add(voter);
        votes.put(voter, vouched);
    }

    private synchronized void count(Server voter, String nodes, long sentNanos) {
        denyingNodes.remove(voter);
        Map<String, Long> earlier = votes.getOrDefault(voter, Map.of());
        Map<String, Long> vouched = new HashMap<>();
        healthyOwners(nodes).forEach(node -> {
            boolean awaitsPong = !node[PING_SENT].equals("0") && !node[FLAGS].contains("myself");
            vouched.put(node[ID], awaitsPong ? earlier.getOrDefault(node[ID], Majority.NO_VOTE) : sentNanos);
        });
        votes.put(voter, vouched);
    }

    /**
     * Returns the fields of each. A primary that comes back after it was replaced is shown as healthy until it says that it
     * has stepped down, but without slots.
     */
    static Stream<String[]> healthyOwners(String nodes) {
        return nodes.lines()
                .map(line -> line.strip().split(" ", -1))
                .filter(node -> node.length > FIRST_SLOT
                        && node[FLAGS].contains("master")
                        && !FAILING.matcher(node[FLAGS]).find()
                        && node[LINK].equals("connected"));
    }

    /** Returns when a majority of these primaries last vouched for the node. */
    long confirmedNanos(Server primary, String nodeId, Set<Server> voters) {
        interestUntilNanos = scheduler.nowNanos() + INTEREST_NANOS;
        return agreedNanos(nodeId, voters, probe.reachedNanos(primary));
    }

    /** Reports one missing right at a time, the more important first. */
    Optional<String> missingProtection(Server voter) {
        if (probe.isDeniedBy(voter)) {
            return Optional.of(voter + " denies the channels latchkey:*, so a primary that is cut off from the others"
                    + " can go on unreplicated until they next ping it. Give the ACL user &latchkey:* +@pubsub.");
        }
        return denyingNodes.contains(voter)
                ? Optional.of(voter + " denies CLUSTER NODES, so a primary that comes back while it is being replaced"
                        + " can go on unreplicated for a moment. Give the ACL user +cluster|nodes.")
                : Optional.empty();
    }

    void close() {
        ReconnectingConnection.awaitClosed(probe.stopListening(true));
    }

    private synchronized long agreedNanos(String nodeId, Set<Server> voters, ToLongFunction<Server> probed) {
        votes.keySet().retainAll(voters);

        return Majority.agreedNanos(
                voters.stream()
                        .mapToLong(voter -> Math.min(
                                probed.applyAsLong(voter),
                                votes.getOrDefault(voter, Map.of()).getOrDefault(nodeId, Majority.NO_VOTE))),
                Majority.of(voters.size()));
    }
}

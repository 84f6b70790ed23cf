package dev.latchkey.internal.redis.simulation;

import dev.latchkey.internal.redis.connection.ErrorReply;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Stands in for Lua, and records what ran without asking the client.
 *
 * <p>The workload's script takes a key and an argument for each request. The argument is the request's id, then "!" if the
 * script fails on reaching it, or "?" if the script refuses it before any write. It returns the id and the number of
 * the run for each.
 */
final class Scripts {
    private final World world;
    private final Map<Integer, List<Run>> runs = new HashMap<>();

    /** One execution of one request. */
    record Run(long nanos, Node node, long sinceGraceNanos, ReplicationStream stream, long offset) {}

    Scripts(World world) {
        this.world = world;
    }

    List<Run> runsOf(int id) {
        return runs.computeIfAbsent(id, unused -> new ArrayList<>());
    }

    /** Runs the workload's script as the write with this offset. Returns an array or an {@link ErrorReply}. */
    Object runRequests(Node node, List<String> requests, long offset) {
        if (requests.stream().anyMatch(request -> request.endsWith("?"))) {
            return new ErrorReply("NOTSTRING A bad request.");
        }
        List<Object> reply = new ArrayList<>();
        for (String request : requests) {
            if (request.endsWith("!")) {
                return new ErrorReply("ERR user_script:1: A bad request.");
            }
            List<Run> earlier = runsOf(Integer.parseInt(request));
            reply.addAll(Deployment.array(Integer.parseInt(request), earlier.size()));
            earlier.add(new Run(world.now(), node, node.sinceGraceNanos(), node.stream(), offset));
        }
        world.reachIf(requests.size() > 1, Milestone.SHARED_A_CALL);
        world.reachIf(node.wasPromoted(), Milestone.RAN_ON_A_PROMOTED_REPLICA);
        return reply;
    }

    /** Does what {@code grace.lua} does. */
    List<Object> joinGrace(Node node, List<String> arguments) {
        String runId = arguments.get(0);
        String promotionId = arguments.get(1);
        long fullMillis = Long.parseLong(arguments.get(2));
        long nowMillis = node.clockMillis();
        Node.Marker stored = node.marker;
        long fullEnd = nowMillis + fullMillis;
        long graceEnd = stored != null ? fullEnd : nowMillis + Long.parseLong(arguments.get(3));
        if (stored != null
                && stored.runId().equals(runId)
                && (promotionId.equals("-") || promotionId.equals(stored.promotionId()))) {
            fullEnd = stored.fullEndMillis();
            graceEnd = arguments.get(4).equals("1") ? fullEnd : stored.graceEndMillis();
            world.reachIf(node.hasSteppedForward(), Milestone.GRACE_REJOINED_AFTER_A_CLOCK_STEP);
        }
        node.marker = new Node.Marker(runId, promotionId, graceEnd, fullEnd);
        long leftMillis = Math.max(0, Math.min(fullMillis, graceEnd - nowMillis));
        world.note(node + " has " + leftMillis + " ms of grace left");
        return Deployment.array(leftMillis, graceEnd);
    }
}

package dev.latchkey.internal.redis.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.Slots;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.redis.topology.ClusterTopology;
import dev.latchkey.internal.redis.topology.Topology;
import dev.latchkey.internal.threads.Scheduler;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Three shards, between which slots move. An isolated node keeps the slot map that it last had. */
final class ClusterDeployment extends Deployment {
    private static final int SHARDS = 3;

    private final List<Shard> owners = new ArrayList<>();
    private final Map<Integer, List<Node>> staleMaps = new HashMap<>();
    private Migration migration;

    private record Migration(int slot, Shard target, long startNanos, long nanos) {}

    ClusterDeployment(World world, int replicas) {
        super(world, SHARDS, replicas);
        for (int slot = 0; slot < SLOTS; slot++) {
            owners.add(shards().get(slot % SHARDS));
        }
    }

    @Override
    Topology discover(IntFunction<Server> addresses, Scheduler scheduler) {
        Node seed = world.pick(nodes());
        return new ClusterTopology(scheduler, addresses.apply(seed.port), describe(seed, "SLOTS"));
    }

    @Override
    boolean hasVoters() {
        return true;
    }

    @Override
    void isolate(Node node) {
        staleMaps.put(node.port, slotMapOf(node));
        super.isolate(node);
    }

    /** Moves a slot's keys one after another over this time. Each shard keeps its first slot. */
    void moveSlot(long nanos) {
        int slot = SHARDS + world.below(SLOTS - SHARDS);
        Shard target = world.pick(shards());
        if (migration == null && target != owners.get(slot)) {
            world.note("slot " + slot + " starts to move to " + target.primary());
            migration = new Migration(slot, target, world.now(), nanos);
            world.after(nanos, () -> {
                owners.set(slot, target);
                migration = null;
            });
        }
    }

    private List<Node> slotMapOf(Node node) {
        return node.isIsolated()
                ? staleMaps.get(node.port)
                : owners.stream().map(Shard::primary).toList();
    }

    @Override
    String redirect(Node asked, List<byte[]> keys, boolean asking) {
        int slot = Slots.of(keys.get(0));
        Node owner = slotMapOf(asked).get(slot);
        if (migration != null && migration.slot() == slot && !asked.isIsolated()) {
            Node target = migration.target().primary();
            long atSource =
                    keys.stream().filter(key -> exists(key) && !hasMoved(key)).count();
            long atTarget =
                    keys.stream().filter(key -> exists(key) && hasMoved(key)).count();
            if (asked == owner && atSource < keys.size()) {
                return atSource == 0 ? "ASK " + slot + " sim:" + target.port : "TRYAGAIN Multiple keys";
            } else if (asked == target && asking) {
                return keys.size() > 1 && atTarget < keys.size() ? "TRYAGAIN Multiple keys" : null;
            }
        }
        return asked == owner ? null : "MOVED " + slot + " sim:" + owner.port;
    }

    private static boolean exists(byte[] key) {
        return !new String(key, UTF_8).endsWith(":absent");
    }

    private boolean hasMoved(byte[] key) {
        return Math.floorMod(Arrays.hashCode(key), 7) < 8 * (world.now() - migration.startNanos()) / migration.nanos();
    }

    @Override
    List<Object> describe(Node asked, String subcommand) {
        List<Node> map = slotMapOf(asked);
        return switch (subcommand) {
            case "SLOTS" ->
                IntStream.range(0, SLOTS)
                        .<Object>mapToObj(slot -> range(slot, map.get(slot)))
                        .toList();
            case "NODES" ->
                array(nodes().stream().map(node -> line(node, asked, map)).collect(Collectors.joining("\n")));
            default -> super.describe(asked, subcommand);
        };
    }

    private List<Object> range(int slot, Node owner) {
        List<Object> range = array(slot, slot, array("sim", owner.port, "id" + owner.port));
        for (Node node : shards().get(owner.port / 10 - 1).nodes()) {
            if (node != owner) {
                range.add(array("sim", node.port, "id" + node.port));
            }
        }
        return range;
    }

    /** No node is ever flagged as failing, which is the hardest case for a client. */
    private static String line(Node node, Node asked, List<Node> map) {
        int slot = map.indexOf(node);
        return "id" + node.port + " sim:" + node.port + (node == asked ? " myself," : " ")
                + (slot < 0 ? "slave - 0 0 0 connected" : "master - 0 0 0 connected " + slot);
    }
}

package dev.latchkey.internal.redis.simulation;

import static dev.latchkey.internal.redis.simulation.World.millis;

import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.redis.topology.Endpoints;
import dev.latchkey.internal.redis.topology.SentinelTopology;
import dev.latchkey.internal.redis.topology.Topology;
import dev.latchkey.internal.threads.Scheduler;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;

/** One shard and three Sentinels, each of which learns of a failover in its own time. */
final class SentinelDeployment extends Deployment {
    private static final List<Integer> PORTS = List.of(91, 92, 93);

    private final Map<Integer, View> views = new HashMap<>();
    private int epoch;

    private record View(int epoch, Node primary) {}

    SentinelDeployment(World world, int replicas) {
        super(world, 1, replicas);
        for (int port : PORTS) {
            add(new Node(world, port));
            views.put(port, new View(0, nodeAt(0)));
        }
    }

    @Override
    Topology discover(IntFunction<Server> addresses, Scheduler scheduler) {
        List<Server> sentinels = PORTS.stream().map(addresses::apply).toList();
        SentinelTopology topology =
                new SentinelTopology(new Endpoints.SentinelGroup("group", sentinels, addresses.apply(0)), scheduler);
        CompletableFuture<Optional<Failure>> failure = topology.discover();
        world.advance(millis(200));
        world.check(Optional.empty().equals(failure.getNow(null)), "healthy Sentinels name their primary", failure);
        return topology;
    }

    @Override
    boolean hasVoters() {
        return true;
    }

    @Override
    int sentinels() {
        return PORTS.size();
    }

    @Override
    void failOver(Shard shard) {
        shard.failOver();
        View next = new View(++epoch, shard.primary());
        for (int port : PORTS) {
            world.after(
                    world.between(0, 1_000),
                    () -> views.merge(port, next, (old, unused) -> old.epoch() > next.epoch() ? old : next));
        }
    }

    @Override
    List<Object> describe(Node asked, String subcommand) {
        View view = views.get(asked.port);
        String port = Integer.toString(view.primary().port);
        long silentMillis = (world.now() - view.primary().lastHeardNanos()) / 1_000_000 + 1;
        return switch (subcommand) {
            case "GET-MASTER-ADDR-BY-NAME" -> array("sim", port);
            case "MASTER" ->
                array((Object[]) ("ip sim port " + port + " flags master num-other-sentinels 2 num-slaves " + replicas()
                                + " config-epoch " + view.epoch() + " last-ok-ping-reply " + silentMillis)
                        .split(" ", -1));
            default -> super.describe(asked, subcommand);
        };
    }
}

package dev.latchkey.internal.redis.simulation;

import static dev.latchkey.internal.redis.simulation.World.millis;

import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.redis.deployment.Redis;
import dev.latchkey.internal.redis.deployment.Safeguards;
import dev.latchkey.internal.redis.simulation.CheckedRequest.Kind;
import dev.latchkey.internal.redis.topology.Topology;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.assertj.core.util.introspection.FieldSupport;

/**
 * One seeded schedule. It picks a deployment and the client's settings, and sends bursts of requests while faults strike.
 * Then it either closes the client in mid-flight, or lets the faults end and checks that the client recovers and comes to
 * rest. Last, it checks that closing leaves nothing behind.
 */
final class Simulation {
    private static final long FAULTS_MILLIS = 2_500;
    private static final long BURSTS_MILLIS = 5_000;
    /** Enough to find a socket silent, give up on a dial, dial again and wait out a grace period, one after another. */
    private static final long PATIENCE_NANOS = millis(20_000);

    private final World world;
    private final Deployment deployment;
    private final Network network;
    private final ClientTimer timer;
    private final Redis redis;
    private final List<ScriptRunner> runners;
    private final Workload workload;
    private long calmNanos;
    private int recoveredLanes;

    /** What one schedule did. */
    record Result(long digest, int requests, Set<Milestone> reached) {}

    private Simulation(World world) {
        this.world = world;
        deployment = switch (world.below(4)) {
            case 0 -> new SentinelDeployment(world, 1 + world.below(2));
            case 1 -> new ClusterDeployment(world, 1 + world.below(2));
            default -> new Deployment(world, 1, world.below(3));
        };
        Duration timeout = Duration.ofMillis(world.pick(List.of(300, 1_000, 3_000)));
        OptionalInt replicas =
                world.oneIn(2) ? OptionalInt.empty() : OptionalInt.of(world.below(deployment.replicas() + 1));
        world.note(deployment.getClass().getSimpleName() + ", " + deployment.replicas() + " replicas, waiting for "
                + replicas + ", timeout " + timeout);
        Scripts scripts = new Scripts(world);
        network = new Network(deployment, scripts);
        timer = new ClientTimer(world);
        Topology topology = deployment.discover(network::address, timer);
        redis = Redis.start(() -> topology, () -> {}, timer, timeout, new Safeguards(replicas, false));
        runners = world.oneIn(2) ? List.of(redis.main()) : List.of(redis.main(), redis.newRunner(timeout));
        workload = new Workload(new CheckedRequest.Context(deployment, scripts, timer, timeout, replicas), runners);
    }

    /** Runs the schedule, or throws an error that has the seed and the end of the trace. */
    static Result run(long seed) {
        World world = new World(seed);
        try (ClientLog log = new ClientLog(world)) {
            return new Simulation(world).run();
        } catch (RuntimeException | AssertionError e) {
            throw new AssertionError(
                    "Seed " + seed + ". " + e.getMessage() + "\nReplay it with -Dsimulation.seed=" + seed
                            + " -Dsimulation.schedules=1. The trace ends:\n" + world.endOfTrace(),
                    e);
        }
    }

    private Result run() {
        List<Long> bursts = planBurstsAndFaults();
        if (world.oneIn(5)) {
            world.advance(world.pick(bursts) + world.between(0, world.oneIn(2) ? 3 : 300));
        } else {
            world.advance(millis(BURSTS_MILLIS));
            world.advance(Math.max(0, calmNanos - world.now()));
            checkRecovery();
            checkRest();
        }
        checkClose();
        workload.requests().forEach(CheckedRequest::checkAtEnd);
        world.advance(0);
        return new Result(world.digest(), workload.requests().size(), world.reached());
    }

    /** Half of the faults come just after a burst, so that they meet calls in flight. Returns the times of the bursts. */
    private List<Long> planBurstsAndFaults() {
        List<Long> bursts = new ArrayList<>();
        for (int left = 4 + world.below(20); left > 0; left--) {
            long nanos = !bursts.isEmpty() && world.oneIn(3)
                    ? Math.min(world.pick(bursts) + world.between(0, 5), millis(BURSTS_MILLIS))
                    : world.between(0, BURSTS_MILLIS);
            bursts.add(nanos);
            world.after(nanos, workload::burst);
        }
        Faults faults = new Faults(deployment, network, timer);
        for (int left = 1 + world.below(7); left > 0; left--) {
            long nanos = world.pick(bursts) + world.between(0, 4);
            if (world.oneIn(2) || nanos > millis(FAULTS_MILLIS)) {
                nanos = world.between(0, world.oneIn(8) ? 10 : FAULTS_MILLIS);
            }
            world.after(nanos, () -> calmNanos = Math.max(calmNanos, world.now() + faults.inject()));
        }
        return bursts;
    }

    private void checkRecovery() {
        world.note("the faults are over");
        for (int slot = 0; slot < Deployment.SLOTS; slot++) {
            workload.insist(
                    slot % 2 == 0 ? Kind.AFTER_GRACE : Kind.ACKNOWLEDGED_AS_WRITTEN, slot, () -> recoveredLanes++);
        }
        await("calls succeed again after the faults", () -> recoveredLanes == Deployment.SLOTS);
        await("every request gets an answer", () -> workload.requests().stream().allMatch(CheckedRequest::isAnswered));
    }

    /** At rest, each primary has a socket for each runner and one for its monitor, and each socket has a heartbeat. */
    private void checkRest() {
        checkNoCallsOrLanes();
        int sockets = deployment.shards().size() * (runners.size() + 1) + deployment.sentinels();
        int topologyPolls = deployment.hasVoters() ? 1 : 0;
        await(
                "an idle client keeps only the sockets it needs",
                () -> network.sockets().size() == sockets + busProbes());
        await(
                "an idle client keeps only its heartbeats",
                () -> timer.liveTasks() == sockets + busProbes() + topologyPolls);
    }

    /** A cluster's client goes on listening for half a minute on a primary that it has doubted. */
    private long busProbes() {
        return network.sockets().stream().filter(Socket::isSubscribed).count();
    }

    /** The timer is left running, to show that each task ends by itself. Only a cluster's refresh relies on its end. */
    private void checkClose() {
        world.note("the client closes");
        workload.stop();
        redis.close();
        world.advance(PATIENCE_NANOS);
        checkNoCallsOrLanes();
        world.check(network.sockets().isEmpty(), "a closed client has no sockets", network.sockets());
        int refreshes = deployment instanceof ClusterDeployment ? 1 : 0;
        world.check(timer.liveTasks() <= refreshes, "a closed client has no timer tasks", timer.liveTasks());
    }

    private void checkNoCallsOrLanes() {
        world.check(!workload.hasLanes(), "a lane exists only while it has work", "a batcher");
        for (ScriptRunner runner : runners) {
            Set<?> calls = FieldSupport.extraction().fieldValue("unfinished", Set.class, runner);
            world.check(calls.isEmpty(), "a runner forgets the calls that have ended", calls.size());
        }
    }

    private void await(String promise, BooleanSupplier condition) {
        long endNanos = world.now() + PATIENCE_NANOS;
        while (!condition.getAsBoolean()) {
            world.check(world.now() < endNanos, promise, network.sockets());
            world.advance(millis(47));
        }
    }
}

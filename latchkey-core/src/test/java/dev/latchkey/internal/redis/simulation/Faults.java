package dev.latchkey.internal.redis.simulation;

import java.util.List;

/** What can go wrong. Each fault ends by itself, except that a socket which has gone silent stays so. */
final class Faults {
    private static final long LONGEST_MILLIS = 3_500;
    /** These have the most variants, or need the most luck to matter. */
    private static final List<Kind> FAVOURED =
            List.of(Kind.STORM, Kind.ISOLATE, Kind.LAG, Kind.REFUSE, Kind.OF_THE_TOPOLOGY);

    private static final List<Milestone> REFUSALS = List.of(
            Milestone.LOADING,
            Milestone.BUSY,
            Milestone.OOM,
            Milestone.MISCONF,
            Milestone.NOREPLICAS,
            Milestone.CLUSTERDOWN);

    private final World world;
    private final Deployment deployment;
    private final Network network;
    private final ClientTimer timer;

    private enum Kind {
        STORM,
        STRIKE_SOCKETS,
        HANG_DIALS,
        FREEZE,
        RESTART,
        CRASH_AND_FAIL_OVER,
        SWITCH_OVER,
        ISOLATE,
        LAG,
        DETACH,
        REFUSE,
        FLUSH_SCRIPTS,
        STEP_CLOCK,
        STALL_TIMER,
        /** A proxy loses its server, a Sentinel restarts, or a slot moves. */
        OF_THE_TOPOLOGY
    }

    Faults(Deployment deployment, Network network, ClientTimer timer) {
        this.world = deployment.world;
        this.deployment = deployment;
        this.network = network;
        this.timer = timer;
    }

    /** Starts one fault, chosen by chance, and returns how long it lasts at most. */
    long inject() {
        Kind kind = world.pick(world.oneIn(3) ? FAVOURED : List.of(Kind.values()));
        Shard shard = world.pick(deployment.shards());
        boolean ofReplica = kind == Kind.LAG || kind == Kind.DETACH || world.oneIn(5);
        Node node = ofReplica ? world.pick(shard.nodes()) : shard.primary();
        long nanos = world.between(1, world.oneIn(2) ? LONGEST_MILLIS : 500);
        world.note("FAULT " + kind + ", " + node + ", " + nanos / 1_000_000 + " ms");
        switch (kind) {
            case STORM -> network.storm(nanos);
            case STRIKE_SOCKETS -> socketsTo(node).forEach(Socket::strike);
            case HANG_DIALS -> {
                network.hangDials(node, nanos);
                socketsTo(node).stream().filter(unused -> world.oneIn(2)).forEach(Socket::strike);
            }
            case FREEZE -> {
                network.hangDials(node, nanos);
                socketsTo(node).forEach(socket -> socket.holdUntil(world.now() + nanos));
            }
            case RESTART -> restart(node, nanos / 2);
            case CRASH_AND_FAIL_OVER -> {
                restart(shard.primary(), nanos / 2);
                world.after(nanos / (1 + world.below(8)), () -> deployment.failOver(shard));
            }
            case SWITCH_OVER -> deployment.failOver(shard);
            case ISOLATE -> isolate(shard, node, nanos);
            case LAG -> node.laggingUntilNanos = Math.max(node.laggingUntilNanos, world.now() + nanos);
            case DETACH -> node.detachedUntilNanos = Math.max(node.detachedUntilNanos, world.now() + nanos);
            case REFUSE -> refuse(node, world.pick(REFUSALS), nanos);
            case FLUSH_SCRIPTS -> node.hasScript = false;
            case STEP_CLOCK -> node.stepClock((world.oneIn(2) ? nanos : -nanos) * (world.oneIn(4) ? 1_000 : 1));
            case STALL_TIMER -> timer.stall(nanos / 2);
            case OF_THE_TOPOLOGY -> disturbTopology(node, nanos);
        }
        shard.reconcile();
        world.after(nanos, shard::reconcile);
        return nanos;
    }

    private List<Socket> socketsTo(Node node) {
        return network.sockets().stream()
                .filter(socket -> socket.node() == node)
                .toList();
    }

    /** The node is down for this long, and may then take as long again to load its data. */
    private void restart(Node node, long nanos) {
        if (node.isUp()) {
            node.crash();
            world.after(nanos, () -> {
                world.note(node + " starts");
                node.restart();
                if (world.oneIn(3)) {
                    refuse(node, Milestone.LOADING, nanos);
                }
                deployment.shards().forEach(Shard::reconcile);
            });
        }
    }

    private void isolate(Shard shard, Node node, long nanos) {
        if (!node.isIsolated()) {
            deployment.isolate(node);
            if (world.oneIn(2)) {
                world.after(nanos / (1 + world.below(4)), () -> deployment.failOver(shard));
            }
            world.after(nanos, () -> node.isolatedNanos = Node.NEVER);
        }
    }

    private void refuse(Node node, Milestone code, long nanos) {
        world.note(node + " answers " + code);
        node.refusal = code;
        world.after(nanos, () -> node.refusal = null);
    }

    private void disturbTopology(Node node, long nanos) {
        if (deployment instanceof ClusterDeployment cluster) {
            cluster.moveSlot(nanos);
        } else if (deployment instanceof SentinelDeployment) {
            List<Node> nodes = deployment.nodes();
            restart(nodes.get(nodes.size() - 1 - world.below(deployment.sentinels())), nanos / 2);
        } else {
            node.proxyFailingUntilNanos = world.now() + nanos;
        }
    }
}

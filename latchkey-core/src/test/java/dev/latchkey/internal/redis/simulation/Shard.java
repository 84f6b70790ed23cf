package dev.latchkey.internal.redis.simulation;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A primary and its replicas. */
final class Shard {
    private final World world;
    private final List<Node> nodes = new ArrayList<>();
    private final Set<Node> formerPrimaries = new HashSet<>();
    private Node primary;

    Shard(World world, int firstPort, int replicas) {
        this.world = world;
        for (int i = 0; i <= replicas; i++) {
            nodes.add(new Node(world, firstPort + i));
        }
        primary = nodes.get(0);
        primary.appoint();
        reconcile();
    }

    List<Node> nodes() {
        return nodes;
    }

    Node primary() {
        return primary;
    }

    /** Promotes a replica, if one is fit. An isolated primary does not hear of it, and goes on taking writes. */
    void failOver() {
        List<Node> fit = nodes.stream()
                .filter(node -> node.isUp() && !node.isPrimary() && !node.isIsolated())
                .toList();
        if (fit.isEmpty()) {
            return;
        }
        formerPrimaries.add(primary);
        primary = world.pick(fit);
        world.note(primary + " is promoted");
        if (formerPrimaries.contains(primary)) {
            // As Sentinel does. A socket that outlives a demotion and a promotion hides both until the next INFO.
            primary.killClients();
        }
        primary.promote();
        reconcile();
    }

    /** Brings roles and replication into line with the faults in force. */
    void reconcile() {
        for (Node node : nodes) {
            if (node != primary && node.isPrimary() && !node.isIsolated()) {
                world.note(node + " is demoted");
                node.demote();
            }
        }
        for (Node source : nodes) {
            for (Node replica : nodes) {
                if (source.isPrimary() && replica != source) {
                    link(source, replica);
                }
            }
        }
    }

    private void link(Node source, Node replica) {
        boolean attached = replica.isUp() && !replica.isPrimary() && world.now() >= replica.detachedUntilNanos;
        boolean reachable = source.isUp() && !source.isIsolated() && !replica.isIsolated();
        source.stream().link(replica.port, attached, attached && reachable && world.now() >= replica.laggingUntilNanos);
    }
}

package dev.latchkey.lab.chaos;

import java.time.Duration;
import java.util.List;

/**
 * One run.
 *
 * @param duration for how long new faults are begun
 * @param kinds those to draw from, all of which apply to the topology
 * @param replicas how many must acknowledge each write
 * @param strict whether to demand every rule even where the level does not promise it
 */
record Plan(
        Topology topology,
        long seed,
        Duration duration,
        List<FaultKind> kinds,
        int replicas,
        boolean fencing,
        boolean strict) {
    /** How long a run waits for anything, progress included. A busy machine must not be taken for a hang. */
    static final Duration PATIENCE = Duration.ofSeconds(90);

    boolean promotionsMayLoseWrites() {
        return topology.isReplicated() && replicas == 0 && !strict;
    }

    String level() {
        if (topology == Topology.QUORUM) {
            return "quorum";
        }
        return replicas == 0 ? "default" : "replicas(" + replicas + ")";
    }
}

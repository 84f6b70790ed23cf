package dev.latchkey.lab.chaos;

import dev.latchkey.lab.race.Labels;

/** What can go wrong in a run. {@link Saboteur} makes each happen. */
enum FaultKind {
    KILL_SERVER,
    FREEZE_SERVER,
    PARTITION_SERVER,
    RESTART_EMPTY,
    FLUSH_SCRIPTS,
    CUT_REPLICATION,
    KILL_PRIMARY,
    FREEZE_PRIMARY,
    PARTITION_PRIMARY,
    PLANNED_FAILOVER,
    PROMOTE_STALE,
    KILL_SENTINEL,
    MOVE_SLOT,
    KILL_CLIENT,
    FREEZE_CLIENT,
    PARTITION_CLIENT,
    DROP_REPLY,
    CUT_CONNECTIONS;

    boolean appliesTo(Topology topology) {
        return switch (this) {
            case CUT_REPLICATION, KILL_PRIMARY, FREEZE_PRIMARY, PARTITION_PRIMARY, PLANNED_FAILOVER, PROMOTE_STALE ->
                topology.isReplicated();
            case RESTART_EMPTY -> topology != Topology.SINGLE;
            case KILL_SENTINEL -> topology == Topology.SENTINEL;
            case MOVE_SLOT -> topology == Topology.CLUSTER;
            default -> true;
        };
    }

    @Override
    public String toString() {
        return Labels.of(this);
    }
}

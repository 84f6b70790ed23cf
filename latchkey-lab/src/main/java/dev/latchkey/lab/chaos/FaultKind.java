package dev.latchkey.lab.chaos;

import dev.latchkey.lab.cli.Labels;
import java.util.EnumSet;

/** What can go wrong in a run. {@code Nemesis} causes each. A seed's schedule depends on their order. */
enum FaultKind {
    KILL_SERVER,
    FREEZE_SERVER,
    PARTITION_SERVER,
    RESTART_EMPTY,
    FLUSH_SCRIPTS,
    EVICT,
    FILL_MEMORY,
    CUT_REPLICATION,
    RESTART_PRIMARY,
    EMPTY_PRIMARY,
    CRASH_TO_SNAPSHOT,
    KILL_PRIMARY,
    FREEZE_PRIMARY,
    PARTITION_PRIMARY,
    PLANNED_FAILOVER,
    PROMOTE_STALE,
    PROMOTE_UNREPLICATED,
    KILL_SENTINEL,
    MOVE_SLOT,
    INTERRUPT_MOVE,
    KILL_CLIENT,
    FREEZE_CLIENT,
    PARTITION_CLIENT,
    DROP_REPLY,
    CUT_CONNECTIONS;

    boolean appliesTo(Topology topology) {
        return switch (this) {
            case CUT_REPLICATION, RESTART_PRIMARY -> topology.isReplicated();
            case RESTART_EMPTY -> topology != Topology.SINGLE;
            case EMPTY_PRIMARY, CRASH_TO_SNAPSHOT -> topology != Topology.QUORUM;
            case KILL_SENTINEL -> topology == Topology.SENTINEL;
            case MOVE_SLOT, INTERRUPT_MOVE -> topology == Topology.CLUSTER;
            default -> !promotes() || topology.isReplicated();
        };
    }

    /** Whether the other fault can strike while this one lasts, and the two are still within the promise. */
    boolean leavesRoomFor(FaultKind other, Topology topology) {
        if (isInstant() || other.hitsHolder()) {
            return false;
        } else if (hitsHolder()) {
            return true;
        } else if (other.isInstant()) {
            // No reply can be dropped while the server gives none.
            return other != DROP_REPLY || (this != KILL_SERVER && !silences());
        }
        return switch (this) {
            case KILL_SENTINEL -> other.promotes();
            case MOVE_SLOT -> other.silences();
            case KILL_SERVER, RESTART_EMPTY, CUT_REPLICATION ->
                (topology != Topology.SINGLE && other.silences())
                        || (topology.isReplicated() && (other.fillsMemory() || other == RESTART_PRIMARY));
            default -> false;
        };
    }

    boolean hitsHolder() {
        return this == KILL_CLIENT || this == FREEZE_CLIENT || this == PARTITION_CLIENT;
    }

    boolean fillsMemory() {
        return this == EVICT || this == FILL_MEMORY;
    }

    /** Whether it is meant to take writes that a primary has had. Such a fault times its own burst of orders. */
    boolean losesData() {
        return EnumSet.of(EMPTY_PRIMARY, CRASH_TO_SNAPSHOT, PROMOTE_STALE, PROMOTE_UNREPLICATED)
                .contains(this);
    }

    private boolean promotes() {
        return EnumSet.range(KILL_PRIMARY, PROMOTE_UNREPLICATED).contains(this);
    }

    private boolean silences() {
        return this == FREEZE_SERVER || this == PARTITION_SERVER;
    }

    private boolean isInstant() {
        return this == FLUSH_SCRIPTS || this == DROP_REPLY || this == CUT_CONNECTIONS;
    }

    @Override
    public String toString() {
        return Labels.of(this);
    }
}

package dev.latchkey.lab.chaos;

import dev.latchkey.lab.cli.Labels;
import java.util.EnumSet;

/** What can go wrong in a run. {@code Nemesis} causes each. A seed's schedule depends on their order. */
enum FaultKind {
    /** A server gets {@code SIGKILL}, and restarts with its data. Hits a replica where there is one. */
    KILL_SERVER,
    /** A server gets {@code SIGSTOP}. */
    FREEZE_SERVER,
    /** All traffic between the clients and a server is held back. */
    PARTITION_SERVER,
    /** A replica, or a member of the quorum, comes back without its data. */
    RESTART_EMPTY,
    /** Every server gets {@code SCRIPT FLUSH}. */
    FLUSH_SCRIPTS,
    /**
     * Under {@code volatile-lru}, a cache churns until Redis has evicted the probe locks' keys. Hits every member of a
     * quorum.
     */
    EVICT,
    /**
     * Under {@code noeviction}, a server is filled past its {@code maxmemory}. The ledger must catch up meanwhile, and
     * a repeated order must be answered.
     */
    FILL_MEMORY,
    /** A replica receives nothing. */
    CUT_REPLICATION,
    /**
     * The primary crashes, and is back with its data before it is replaced. The probe locks' holder reaches it 0.45 to
     * 0.9 s after the others.
     */
    RESTART_PRIMARY,
    /** As {@code RESTART_PRIMARY}, but it comes back empty. */
    EMPTY_PRIMARY,
    /** As {@code RESTART_PRIMARY}, but it has no append-only file and goes back to a snapshot. */
    CRASH_TO_SNAPSHOT,
    /** The primary is killed and replaced. */
    KILL_PRIMARY,
    /** The primary is stopped and replaced. */
    FREEZE_PRIMARY,
    /** The primary loses its peers but not its clients, and is replaced. */
    PARTITION_PRIMARY,
    /** The primary is replaced by {@code SENTINEL FAILOVER} or {@code CLUSTER FAILOVER}. */
    PLANNED_FAILOVER,
    /** Replication is cut, and the primary is killed while its clients still wait for the replica. */
    PROMOTE_STALE,
    /** As {@code PROMOTE_STALE}, once the clients have gone on without the replica. */
    PROMOTE_UNREPLICATED,
    /** One Sentinel is killed. */
    KILL_SENTINEL,
    /** A slot in use moves to another shard, with a pause halfway. */
    MOVE_SLOT,
    /** The sale's primary is killed and replaced halfway through the move of its slot. */
    INTERRUPT_MOVE,
    /** A holder is killed, and a new JVM starts. */
    KILL_CLIENT,
    /** A holder is stopped until its successor has written. */
    FREEZE_CLIENT,
    /** A holder's write waits in the network until its successor has written. */
    PARTITION_CLIENT,
    /** A script runs, and its reply is lost with the connection. */
    DROP_REPLY,
    /** All of a client's connections are closed. */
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

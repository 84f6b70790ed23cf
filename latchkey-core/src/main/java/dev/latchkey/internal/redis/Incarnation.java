package dev.latchkey.internal.redis;

import dev.latchkey.internal.redis.connection.Server;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One server process in one role, from a start or a promotion until the next. A connection is examined before its first
 * call and belongs to one incarnation for life, so no call reaches a server that has lost data unnoticed.
 */
public final class Incarnation {
    private final Server server;
    private final ReplicaPolicy replicas;
    private final String id;
    private final GracePeriod grace;
    private volatile ServerInfo info;
    private volatile boolean evictsLeases;
    private volatile @Nullable Failure evictionRefusal;
    private final boolean allowEviction;
    private final boolean startedFromSnapshot;

    /** Describes the server as it was first found. The node id is empty unless in a cluster. */
    public Incarnation(
            Server server,
            String nodeId,
            ServerInfo info,
            GracePeriod grace,
            ReplicaPolicy replicas,
            boolean allowEviction) {
        this.server = server;
        this.id = info.runId().isEmpty() ? "" : nodeId + "/" + info.runId();
        this.info = info;
        this.grace = grace;
        this.replicas = replicas;
        this.allowEviction = allowEviction;
        this.startedFromSnapshot = info.startedFromSnapshot();
        noteEviction();
    }

    /** Returns the cluster node's id if it is one, a slash, and the process's id; or "" if the server does not tell. */
    public String id() {
        return id;
    }

    /** Returns whether the data that it started with may be older than what its predecessor had acknowledged. */
    public boolean startedFromSnapshot() {
        return startedFromSnapshot;
    }

    /** Returns the time in which it grants no lock and takes no order. */
    public GracePeriod grace() {
        return grace;
    }

    /** Returns its address. */
    public Server server() {
        return server;
    }

    /** Returns how many of its replicas a write must reach. */
    public ReplicaPolicy replicas() {
        return replicas;
    }

    /** Returns what it last said about itself. */
    public ServerInfo info() {
        return info;
    }

    /** Takes a later {@code INFO} of the same incarnation. Returns whether it has just begun to evict keys that have a TTL. */
    public boolean update(ServerInfo later) {
        boolean before = evictsLeases;
        info = later;
        noteEviction();
        return evictsLeases && !before;
    }

    private void noteEviction() {
        String policy = info.evictionPolicy();
        // This stays set, so that the backups which have been written are also removed.
        evictsLeases |= policy.startsWith("volatile");
        evictionRefusal = policy.startsWith("allkeys") && !allowEviction
                ? new Failure(
                        Failure.Kind.REJECTED,
                        server + " has maxmemory-policy " + policy + ", under which it can drop a held lock or part of"
                                + " a sale. Set maxmemory-policy to noeviction or a volatile-* policy, or accept the"
                                + " risk with allowEviction(true).",
                        false,
                        null)
                : null;
    }

    /** Returns whether it has been seen with a policy that evicts keys with a TTL. */
    public boolean evictsLeases() {
        return evictsLeases;
    }

    /** Returns why no lock may be taken and no sale created here, or null. */
    @Nullable
    Failure evictionRefusal() {
        return evictionRefusal;
    }

    /** Returns a sentence for each protection that this server rules out. */
    public List<String> missingProtections() {
        List<String> missing = new ArrayList<>();
        if (info.isBehindProxy()) {
            missing.add(server + " is a proxy for several servers, whose restarts and promotions it hides. So there is"
                    + " no grace period, no suspension of sales after a restart, and no waiting for replicas unless"
                    + " replicas(n) is set. Connect to a Redis Cluster or a single server directly.");
        } else if (id.isEmpty()) {
            missing.add(server + " denies INFO, so there is no grace period after a restart or promotion, no"
                    + " suspension of sales after a restart, no guard against eviction, and no waiting for replicas"
                    + " unless replicas(n) is set. Give the ACL user +info.");
        }
        if (info.evictionPolicy().startsWith("allkeys")) {
            missing.add(
                    server + " has maxmemory-policy " + info.evictionPolicy()
                            + ", under which it can drop a held lock or a whole sale. Set it to noeviction or a volatile-* policy.");
        }
        replicas.missingProtection().ifPresent(missing::add);
        return missing;
    }
}

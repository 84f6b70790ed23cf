package dev.latchkey.internal.redis.deployment;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.ErrorTranslator;
import dev.latchkey.internal.redis.ExaminedConnection;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.GracePeriod;
import dev.latchkey.internal.redis.Incarnation;
import dev.latchkey.internal.redis.ReplicaPolicy;
import dev.latchkey.internal.redis.ServerInfo;
import dev.latchkey.internal.redis.Sharding;
import dev.latchkey.internal.redis.UnusableServerException;
import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.ErrorReply;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.redis.topology.ProxyProbe;
import dev.latchkey.internal.redis.topology.SingleAddress;
import dev.latchkey.internal.redis.topology.Topology;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens connections to the servers of a quorum, and checks before any call uses one that the server is an independent
 * primary, and whether it has restarted. A restart closes every socket, so no reply can come from a server that has
 * restarted unnoticed, or that has turned out to be another URL's server. Servers are numbered in the order of the URLs.
 */
final class QuorumExaminer {
    private static final Logger LOG = LoggerFactory.getLogger(QuorumExaminer.class);

    private final List<Server> servers;
    private final Scheduler scheduler;
    private final Optional<Duration> restartGuard;
    private final boolean allowEviction;
    private final AtomicReferenceArray<SingleAddress> topologies;
    private final Set<Server> refused = ConcurrentHashMap.newKeySet();
    private final String[] runIds;
    private final AtomicLongArray trustedFromNanos;

    /** The restart guard is how long a server that may have lost data must have been up before it votes. */
    QuorumExaminer(List<Server> servers, Scheduler scheduler, Optional<Duration> restartGuard, boolean allowEviction) {
        this.servers = servers;
        this.scheduler = scheduler;
        this.restartGuard = restartGuard;
        this.allowEviction = allowEviction;
        this.topologies = new AtomicReferenceArray<>(servers.stream()
                .map(server -> new SingleAddress(server, Sharding.UNDISCOVERED))
                .toArray(SingleAddress[]::new));
        this.runIds = new String[servers.size()];
        this.trustedFromNanos = new AtomicLongArray(servers.size());
    }

    /** Returns this server as a topology. Its sharding is found out on the first connection. */
    Topology topologyOf(int index) {
        return topologies.get(index);
    }

    /** Returns from when on this server cannot have forgotten a grant that is still valid. */
    long trustedFromNanos(int index) {
        return trustedFromNanos.get(index);
    }

    CompletableFuture<ExaminedConnection> open(int index, Duration timeout) {
        Server server = servers.get(index);
        return server.dialAndSetUp(timeout, scheduler, connection -> examine(index, connection))
                .whenComplete((open, error) -> warnIfRefused(server, error));
    }

    private CompletableFuture<ExaminedConnection> examine(int index, Connection connection) {
        CompletableFuture<Boolean> syncsEveryWrite = connection
                .send(Command.of(Command.Name.CONFIG, "GET", "*append*"))
                .thenApply(QuorumExaminer::syncsEveryWrite)
                .exceptionally(denied -> false);
        return new ProxyProbe(connection)
                .askWithRecheck(() -> connection.sendForText(Command.of(Command.Name.INFO)))
                .exceptionally(this::withoutInfo)
                .thenApply(ServerInfo::parse)
                .thenCombine(findSharding(index, connection), (info, found) -> info)
                .thenCombine(syncsEveryWrite, (info, durable) -> {
                    Requirements.checkVersion(info, connection);
                    admit(index, info, durable);
                    ReplicaPolicy none = new ReplicaPolicy.Strict(0);
                    return new ExaminedConnection(
                            connection,
                            new Incarnation(servers.get(index), "", info, GracePeriod.NONE, none, allowEviction));
                });
    }

    private static boolean syncsEveryWrite(List<Object> namesAndValues) {
        Map<String, String> config = new HashMap<>();
        for (int i = 0; i + 1 < namesAndValues.size(); i += 2) {
            if (namesAndValues.get(i) instanceof byte[] name && namesAndValues.get(i + 1) instanceof byte[] value) {
                config.put(new String(name, UTF_8), new String(value, UTF_8));
            }
        }
        return "yes".equals(config.get("appendonly"))
                && "always".equals(config.get("appendfsync"))
                && !"yes".equals(config.get("no-appendfsync-on-rewrite"));
    }

    private CompletableFuture<?> findSharding(int index, Connection connection) {
        SingleAddress known = topologies.get(index);
        if (!known.sharding().equals(Sharding.UNDISCOVERED)) {
            return CompletableFuture.completedFuture(true);
        }
        return new ProxyProbe(connection).sharding().thenAccept(sharding -> {
            if (sharding.isCluster() || sharding.kind() == Sharding.Kind.PROXIED) {
                throw new UnusableServerException("it is a cluster node or a proxy for several servers, and a quorum"
                        + " needs independent primaries.");
            }
            topologies.compareAndSet(index, known, new SingleAddress(known.server(), sharding));
        });
    }

    private String withoutInfo(Throwable error) {
        var unused = ErrorReply.permanentOrRethrow(error);
        if (restartGuard.isPresent()) {
            throw new UnusableServerException(
                    "it denies INFO, which the restart guard needs, so allow that or turn the guard off.");
        }
        return "";
    }

    private synchronized void admit(int index, ServerInfo info, boolean syncsEveryWrite) {
        if (info.isReplica() || info.isClusterNode()) {
            throw new UnusableServerException(
                    "it is a replica or a cluster node, and a quorum needs independent primaries.");
        }
        String runId = info.runId();
        for (int other = 0; other < runIds.length; other++) {
            if (other != index && !runId.isEmpty() && runId.equals(runIds[other])) {
                throw new UnusableServerException(
                        "it is the same server as " + servers.get(other) + ", so list it only once.");
            }
        }
        boolean restarted = !Objects.equals(runIds[index], runId) || runId.isEmpty();
        runIds[index] = runId;
        if (restarted && restartGuard.isPresent() && !syncsEveryWrite) {
            // Never earlier than before: this answer may be a late one from the process that has been replaced.
            trustedFromNanos.accumulateAndGet(
                    index, scheduler.nowNanos() + restartGuard.get().toNanos() - info.uptimeNanos(), Math::max);
        }
    }

    /** While the others are a majority, no call fails because this server is refused, so only the log tells of it. */
    private void warnIfRefused(Server server, @Nullable Throwable error) {
        if (error == null) {
            refused.remove(server);
            return;
        }
        Failure failure = ErrorTranslator.ofDial(server.name(), error);
        if (failure.kind() == Failure.Kind.REJECTED && refused.add(server)) {
            LOG.warn("A server of the quorum has no vote. {}", failure.message());
        }
    }
}

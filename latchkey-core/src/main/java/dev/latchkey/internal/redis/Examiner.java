package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.threads.Scheduler;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.StatefulRedisConnection;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Opens connections to primaries, and finds out which {@link Incarnation} each has reached before any call uses it.
 * Meeting one that is already known costs one {@code INFO}. A new one also has its {@link GracePeriod} agreed, and is reported.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a failed connection to close.
final class Examiner {
    final RoundTrip roundTrip = new RoundTrip();

    private final Dialer dialer;
    private final Topology topology;
    private final Scheduler scheduler;
    private final Safeguards safeguards;
    private final Listener onNew;

    /** The latest incarnation at each address. */
    private final Map<Server, Incarnation> latest = new HashMap<>();

    private volatile boolean hasWait;

    interface Listener {
        /** The flag says whether another incarnation had this one's address before. */
        void met(Incarnation incarnation, boolean atSameAddress);
    }

    Examiner(Dialer dialer, Topology topology, Scheduler scheduler, Safeguards safeguards, Listener onNew) {
        this.dialer = dialer;
        this.topology = topology;
        this.scheduler = scheduler;
        this.safeguards = safeguards;
        this.onNew = onNew;
    }

    CompletableFuture<Wire> open(Server server, Duration timeout) {
        CompletableFuture<Wire> opened = new CompletableFuture<>();
        dialer.dial(server, timeout)
                .thenCompose(connection -> examine(server, connection, opened)
                        .orTimeout(timeout.toNanos(), NANOSECONDS)
                        .whenComplete((wire, error) -> {
                            if (error != null) {
                                connection.closeAsync();
                            }
                        }))
                .whenComplete((wire, error) -> {
                    if (error == null) {
                        opened.complete(wire);
                    } else {
                        opened.completeExceptionally(error);
                    }
                });
        return opened;
    }

    private CompletableFuture<Wire> examine(
            Server server, StatefulRedisConnection<byte[], byte[]> connection, CompletableFuture<Wire> opened) {
        return info(server, connection)
                .thenCompose(info ->
                        checkFitness(connection, info).thenCompose(fit -> identify(server, connection, info, opened)))
                .thenApply(incarnation -> new Wire(connection, incarnation));
    }

    private CompletableFuture<?> checkFitness(StatefulRedisConnection<byte[], byte[]> connection, ServerInfo info) {
        Fitness.checkVersion(info, connection);
        int replicas = safeguards.replicas().orElse(0);
        return replicas == 0 || info.isReplica() || hasWait
                ? CompletableFuture.completedFuture(true)
                : Fitness.checkWait(connection, replicas).thenRun(() -> hasWait = true);
    }

    /** Returns the latest incarnations of the present primaries, as far as they have been met. */
    synchronized List<Incarnation> primaries() {
        Set<Server> primaries = topology.primaries();
        return latest.values().stream()
                .filter(incarnation -> primaries.contains(incarnation.server))
                .toList();
    }

    private CompletableFuture<ServerInfo> info(Server server, StatefulRedisConnection<byte[], byte[]> connection) {
        long sentNanos = scheduler.nowNanos();
        boolean proxied = topology.sharding().kind() == Sharding.Kind.PROXIED;
        return new Probe(connection).insist(() -> connection.async().info()).handle((text, error) -> {
            if (error == null || ErrorTranslator.errorReply(error) != null) {
                roundTrip.note(scheduler.nowNanos() - sentNanos);
            }
            if (error == null) {
                ServerInfo info = ServerInfo.parse(text);
                if (info.isLoading()) { // It does not show its append-only file until it has loaded that.
                    throw new RedisCommandExecutionException("LOADING Redis is loading its data.");
                }
                return proxied ? info.ofSeveral() : info;
            }
            // A proxy's passing trouble must not pass for a denial, where the server has answered before.
            Incarnation known = latestAt(server);
            if (ErrorReply.lasting(error).isInconclusive()
                    && known != null
                    && !known.id().isEmpty()) {
                throw new CompletionException(error);
            }
            return proxied ? ServerInfo.DENIED.ofSeveral() : ServerInfo.DENIED;
        });
    }

    private CompletableFuture<Incarnation> identify(
            Server server,
            StatefulRedisConnection<byte[], byte[]> connection,
            ServerInfo info,
            CompletableFuture<Wire> opened) {
        Incarnation known = latestAt(server);
        if (known != null && info.continues(known.info())) {
            return CompletableFuture.completedFuture(known);
        } else if (info.runId().isEmpty() || info.isReplica()) {
            return CompletableFuture.completedFuture(adopt(server, "", info, GracePeriod.NONE, opened));
        }
        return topology.home(server, connection)
                .thenCompose(home -> GracePeriod.agree(
                                connection, home, info, known != null || hasMetPredecessor(server), scheduler)
                        .thenApply(grace -> adopt(server, home.nodeId(), info, grace, opened)));
    }

    /** A client's connections are examined side by side, and the first to finish speaks for all. */
    private Incarnation adopt(
            Server server, String nodeId, ServerInfo info, GracePeriod grace, CompletableFuture<Wire> opened) {
        Incarnation made;
        Incarnation known;
        synchronized (this) {
            known = latestAt(server);
            if (known != null && info.continues(known.info())) {
                return known;
            }
            made = new Incarnation(server, nodeId, info, grace, policy(server, info), safeguards.allowEviction());
            latest.put(server, made);
        }
        made.warnOfMissingProtections();
        // The listener doubles unfinished dials to this address. It runs later, so that this dial is not one of them.
        opened.whenComplete((wire, error) -> scheduler.after(0, () -> onNew.met(made, known != null)));
        return made;
    }

    private ReplicaPolicy policy(Server server, ServerInfo info) {
        return safeguards.replicas().isEmpty() && !info.runId().isEmpty()
                ? new AdaptiveReplicas(server, info, topology, scheduler)
                : new ReplicaPolicy.Strict(safeguards.replicas().orElse(0));
    }

    synchronized @Nullable Incarnation latestAt(Server server) {
        return latest.get(server);
    }

    /** Without shards, any other server that has been met had this one's place. */
    private synchronized boolean hasMetPredecessor(Server server) {
        return !topology.isCluster() && latest.keySet().stream().anyMatch(other -> !other.equals(server));
    }
}

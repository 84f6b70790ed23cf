package dev.latchkey.internal.redis.deployment;

import dev.latchkey.internal.redis.ExaminedConnection;
import dev.latchkey.internal.redis.GracePeriod;
import dev.latchkey.internal.redis.Incarnation;
import dev.latchkey.internal.redis.ReplicaPolicy;
import dev.latchkey.internal.redis.ServerInfo;
import dev.latchkey.internal.redis.Sharding;
import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.ErrorReply;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.redis.topology.ProxyProbe;
import dev.latchkey.internal.redis.topology.Topology;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens connections to primaries, and finds out which {@link Incarnation} each has reached before any call uses it.
 * Meeting one that is already known costs one {@code INFO}. A new one also has its {@link GracePeriod} agreed, and is reported.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The callbacks complete the dial or report it.
final class ServerExaminer implements ExaminedConnection.Opener {
    private static final Logger LOG = LoggerFactory.getLogger(ServerExaminer.class);

    private final RoundTrip roundTrip = new RoundTrip();
    private final Supplier<Topology> topology;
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

    ServerExaminer(Supplier<Topology> topology, Scheduler scheduler, Safeguards safeguards, Listener onNew) {
        this.topology = topology;
        this.scheduler = scheduler;
        this.safeguards = safeguards;
        this.onNew = onNew;
    }

    RoundTrip roundTrip() {
        return roundTrip;
    }

    @Override
    public CompletableFuture<ExaminedConnection> open(Server server, Duration timeout) {
        CompletableFuture<ExaminedConnection> opened = new CompletableFuture<>();
        server.dialAndSetUp(timeout, scheduler, connection -> examine(server, connection, opened))
                .whenComplete((open, error) -> {
                    if (error == null) {
                        opened.complete(open);
                    } else {
                        opened.completeExceptionally(error);
                    }
                });
        return opened;
    }

    private CompletableFuture<ExaminedConnection> examine(
            Server server, Connection connection, CompletableFuture<ExaminedConnection> opened) {
        return info(server, connection)
                .thenCompose(info -> checkRequirements(connection, info)
                        .thenCompose(fit -> identify(server, connection, info, opened)))
                .thenApply(incarnation -> new ExaminedConnection(connection, incarnation));
    }

    private CompletableFuture<?> checkRequirements(Connection connection, ServerInfo info) {
        Requirements.checkVersion(info, connection);
        int replicas = safeguards.replicas().orElse(0);
        return replicas == 0 || info.isReplica() || hasWait
                ? CompletableFuture.completedFuture(true)
                : Requirements.checkWait(connection, replicas).thenRun(() -> hasWait = true);
    }

    /** Returns the latest incarnations of the present primaries, as far as they have been met. */
    synchronized List<Incarnation> primaries() {
        Set<Server> primaries = topology.get().primaries();
        return latest.values().stream()
                .filter(incarnation -> primaries.contains(incarnation.server()))
                .toList();
    }

    private CompletableFuture<ServerInfo> info(Server server, Connection connection) {
        long sentNanos = scheduler.nowNanos();
        boolean proxied = topology.get().sharding().kind() == Sharding.Kind.PROXIED;
        return new ProxyProbe(connection)
                .askWithRecheck(() -> connection.sendForText(Command.of(Command.Name.INFO)))
                .handle((text, error) -> {
                    if (error == null || ErrorReply.of(error) != null) {
                        roundTrip.sample(scheduler.nowNanos() - sentNanos);
                    }
                    if (error == null) {
                        ServerInfo info = ServerInfo.parse(text);
                        if (info.isLoading()) { // It does not show its append-only file until it has loaded that.
                            throw new ErrorReply("LOADING Redis is loading its data.").toException();
                        }
                        return proxied ? info.behindProxy() : info;
                    }
                    // If INFO has worked before, this is a proxy that has briefly lost its server, and not a denial.
                    Incarnation known = latestAt(server);
                    if (ErrorReply.permanentOrRethrow(error).isInconclusive()
                            && known != null
                            && !known.id().isEmpty()) {
                        throw new CompletionException(error);
                    }
                    return proxied ? ServerInfo.DENIED.behindProxy() : ServerInfo.DENIED;
                });
    }

    private CompletableFuture<Incarnation> identify(
            Server server, Connection connection, ServerInfo info, CompletableFuture<ExaminedConnection> opened) {
        Incarnation known = latestAt(server);
        if (known != null && info.continues(known.info())) {
            return CompletableFuture.completedFuture(known);
        } else if (info.runId().isEmpty() || info.isReplica()) {
            return CompletableFuture.completedFuture(adopt(server, "", info, GracePeriod.NONE, opened));
        }
        return topology.get()
                .markerPlace(server, connection)
                .thenCompose(place -> GraceAgreement.join(
                                connection, place, info, known != null || hasMetPredecessor(server), scheduler)
                        .thenApply(grace -> adopt(server, place.nodeId(), info, grace, opened)));
    }

    /** A client's connections are examined side by side, and the first to finish makes the incarnation that all share. */
    private Incarnation adopt(
            Server server,
            String nodeId,
            ServerInfo info,
            GracePeriod grace,
            CompletableFuture<ExaminedConnection> opened) {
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
        made.missingProtections().forEach(LOG::warn);
        // The listener retries unfinished dials to this address, so it runs only after this dial has finished.
        opened.whenComplete((open, error) -> scheduler.after(0, () -> onNew.met(made, known != null)));
        return made;
    }

    private ReplicaPolicy policy(Server server, ServerInfo info) {
        return safeguards.replicas().isEmpty() && !info.runId().isEmpty()
                ? new AdaptiveReplicas(server, info, topology.get(), scheduler)
                : new ReplicaPolicy.Strict(safeguards.replicas().orElse(0));
    }

    synchronized @Nullable Incarnation latestAt(Server server) {
        return latest.get(server);
    }

    /** Without shards, any other server that has been met had this one's place. */
    private synchronized boolean hasMetPredecessor(Server server) {
        return !topology.get().sharding().isCluster()
                && latest.keySet().stream().anyMatch(other -> !other.equals(server));
    }
}

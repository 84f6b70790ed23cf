package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.threads.Scheduler;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Connections to the servers of a quorum, which must not depend on each other.
 *
 * <p>A server is examined on every new connection, before any call uses it. A restart closes every socket, so no reply
 * can come from a server that has restarted unnoticed, or that has turned out to be another URL's server.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a refused connection to close.
public final class IndependentServers implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(IndependentServers.class);
    private static final Duration STRAGGLERS = Duration.ofSeconds(1);
    private static final long EVICTION_POLL_NANOS = SECONDS.toNanos(1);

    private final List<Server> servers;
    private final List<Member> members;
    private final Scheduler scheduler;
    private final Optional<Duration> quarantine;
    private final boolean allowEviction;
    private final Dialer dialer = Dialer.withOwnThreads();
    private final List<ScriptRunner> runners = new CopyOnWriteArrayList<>();
    private final Set<Server> refused = ConcurrentHashMap.newKeySet();
    private final String[] runIds;
    private final AtomicLongArray trustedFromNanos;

    /** One of the servers. How it spreads keys is found out on the first connection. */
    private record Member(Server server, AtomicReference<Sharding> found) implements Topology {
        @Override
        public Server primaryOf(int slot) {
            return server;
        }

        @Override
        public Set<Server> primaries() {
            return Set.of(server);
        }

        @Override
        public Sharding sharding() {
            return Objects.requireNonNull(found.get());
        }
    }

    /** Opens nothing yet. The quarantine is how long a server that may have lost data must have been up. */
    public IndependentServers(Urls urls, Scheduler scheduler, Optional<Duration> quarantine, boolean allowEviction) {
        this.allowEviction = allowEviction;
        this.servers = urls.servers;
        this.members = servers.stream()
                .map(server -> new Member(server, new AtomicReference<>(Sharding.UNDISCOVERED)))
                .toList();
        this.scheduler = scheduler;
        this.quarantine = quarantine;
        this.runIds = new String[servers.size()];
        this.trustedFromNanos = new AtomicLongArray(servers.size());
    }

    /** The checked URLs of a quorum. */
    public static final class Urls {
        private final List<Server> servers = new ArrayList<>();

        /** Refuses a malformed URL, a Sentinel group, and an address that comes twice. */
        public Urls(List<String> urls) {
            for (String url : urls) {
                RedisURI uri = RedisUrl.parse(url);
                if (!uri.getSentinels().isEmpty()) {
                    throw new IllegalArgumentException("A quorum takes the URLs of single servers, not of Sentinels.");
                }
                Server server = Server.of(uri);
                if (servers.contains(server)) {
                    throw new IllegalArgumentException("Two of the quorum's URLs name the same server, " + server
                            + ". List each server once; another database number does not make it independent.");
                }
                servers.add(server);
            }
        }
    }

    /** Opens one session to each server, in the order of the URLs and in the background. */
    public List<ScriptRunner> newRunners(Duration timeout) {
        List<ScriptRunner> opened = IntStream.range(0, servers.size())
                .mapToObj(i -> new ScriptRunner(
                        (server, patience) ->
                                dial(i, patience).whenComplete((connection, error) -> report(server, error)),
                        members.get(i),
                        scheduler,
                        timeout))
                .toList();
        runners.addAll(opened);
        opened.forEach(ScriptRunner::follow);
        followEvictionPolicy(opened);
        return opened;
    }

    private void followEvictionPolicy(List<ScriptRunner> followed) {
        scheduler.after(EVICTION_POLL_NANOS, () -> followEvictionPolicy(followed));
        followed.stream()
                .flatMap(runner -> runner.routeTo(runner.topology.primaryOf(0)).link.ifOpen().stream())
                .filter(wire -> !wire.incarnation().id().isEmpty())
                .forEach(wire -> wire.connection().async().info("memory").thenAccept(text -> {
                    var unused =
                            wire.incarnation().update(wire.incarnation().info().updatedBy(text));
                }));
    }

    /** Waits for the first sessions to connect. Throws if a server refuses or is unfit, or no majority answers. */
    public void awaitMajority() {
        List<Failure> failures = new CopyOnWriteArrayList<>();
        List<CompletableFuture<Boolean>> dials = new ArrayList<>();
        CompletableFuture<Boolean> settled = new CompletableFuture<>();
        for (ScriptRunner runner : runners.subList(0, servers.size())) {
            Server server = runner.topology.primaryOf(0);
            dials.add(runner.routeTo(server).link.connection().handle((connection, error) -> {
                if (error != null) {
                    failures.add(ErrorTranslator.ofDial(server.name(), error));
                }
                return error == null;
            }));
        }
        dials.forEach(dial -> dial.thenRun(() -> {
            if (dials.stream().allMatch(CompletableFuture::isDone)) {
                settled.complete(true);
            } else if (isMajority(dials)) {
                settled.completeOnTimeout(true, STRAGGLERS.toNanos(), NANOSECONDS);
            }
        }));
        settled.join();
        for (Failure failure : failures) {
            if (failure.kind() == Failure.Kind.REJECTED) {
                throw failure.toException();
            }
        }
        if (!isMajority(dials)) {
            throw Failure.unavailable(failures.size() + " of the quorum's " + servers.size()
                            + " servers are out of reach, which leaves no majority. "
                            + failures.get(0).message())
                    .toException();
        }
    }

    private boolean isMajority(List<CompletableFuture<Boolean>> dials) {
        return dials.stream().filter(dial -> dial.getNow(false)).count() > servers.size() / 2;
    }

    /** Returns from when on this server cannot have forgotten a grant that is still valid. */
    public long trustedFromNanos(int server) {
        return trustedFromNanos.get(server);
    }

    private CompletableFuture<Wire> dial(int index, Duration timeout) {
        return dialer.dial(servers.get(index), timeout).thenCompose(connection -> {
            CompletableFuture<Map<String, String>> config = connection
                    .async()
                    .configGet("*append*")
                    .toCompletableFuture()
                    .exceptionally(denied -> Map.of());
            return new Probe(connection)
                    .<String>insist(() -> connection.async().info())
                    .exceptionally(this::withoutInfo)
                    .thenApply(ServerInfo::parse)
                    .thenCombine(findSharding(members.get(index), connection), (info, found) -> info)
                    .thenCombine(config, (info, settings) -> {
                        Fitness.checkVersion(info, connection);
                        examine(index, info, settings);
                        ReplicaPolicy none = new ReplicaPolicy.Strict(0);
                        return new Wire(
                                connection,
                                new Incarnation(servers.get(index), "", info, GracePeriod.NONE, none, allowEviction));
                    })
                    .orTimeout(timeout.toNanos(), NANOSECONDS)
                    .whenComplete((examined, error) -> {
                        if (error != null) {
                            connection.closeAsync();
                        }
                    });
        });
    }

    private static CompletableFuture<?> findSharding(
            Member member, StatefulRedisConnection<byte[], byte[]> connection) {
        if (!member.sharding().equals(Sharding.UNDISCOVERED)) {
            return CompletableFuture.completedFuture(true);
        }
        return Sharding.of(connection).thenAccept(sharding -> {
            if (sharding.kind() == Sharding.Kind.CLUSTER || sharding.kind() == Sharding.Kind.PROXIED) {
                throw new Unfit("it is a cluster node or a proxy for several servers, and a quorum needs"
                        + " independent primaries.");
            }
            member.found().compareAndSet(Sharding.UNDISCOVERED, sharding);
        });
    }

    /** The others cover for a server that is refused after the start, so no call would tell of it. */
    private void report(Server server, @Nullable Throwable error) {
        if (error == null) {
            refused.remove(server);
            return;
        }
        Failure failure = ErrorTranslator.ofDial(server.name(), error);
        if (failure.kind() == Failure.Kind.REJECTED && refused.add(server)) {
            LOG.warn("A server of the quorum has no vote. {}", failure.message());
        }
    }

    private String withoutInfo(Throwable error) {
        var unused = ErrorReply.lasting(error);
        if (quarantine.isPresent()) {
            throw new Unfit("it denies INFO, which the restart guard needs, so allow that or turn the guard off.");
        }
        return "";
    }

    private synchronized void examine(int index, ServerInfo info, Map<String, String> config) {
        if (info.isReplica() || info.isClusterNode()) {
            throw new Unfit("it is a replica or a cluster node, and a quorum needs independent primaries.");
        }
        String runId = info.runId();
        for (int other = 0; other < runIds.length; other++) {
            if (other != index && !runId.isEmpty() && runId.equals(runIds[other])) {
                throw new Unfit("it is the same server as " + servers.get(other) + ", so list it only once.");
            }
        }
        boolean restarted = !Objects.equals(runIds[index], runId) || runId.isEmpty();
        runIds[index] = runId;
        boolean persists = "yes".equals(config.get("appendonly"))
                && "always".equals(config.get("appendfsync"))
                && !"yes".equals(config.get("no-appendfsync-on-rewrite"));
        if (restarted && quarantine.isPresent() && !persists) {
            // Never earlier than before: this answer may be a late one from the process that has been replaced.
            trustedFromNanos.accumulateAndGet(
                    index, scheduler.nowNanos() + quarantine.get().toNanos() - info.uptimeNanos(), Math::max);
        }
    }

    @Override
    public void close() {
        ReconnectingConnection.awaitClosed(
                runners.stream().map(ScriptRunner::shut).toList());
        dialer.close();
    }
}

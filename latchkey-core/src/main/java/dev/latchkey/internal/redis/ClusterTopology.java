package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.threads.Scheduler;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The slots of a Redis Cluster.
 *
 * <p>The map is only a guess: a node that does not own a slot says so, and {@link #redirect} corrects that slot at once.
 * The whole map is fetched again now and then, and several times a second while a primary is suspect. Each fetch asks
 * the next known node over a connection of its own, so neither a frozen node nor one that is cut off from the others can
 * keep this client in the past. In between, the primaries take turns to be asked twice a second, so that an idle client
 * hears of a promotion within the new primary's {@link GracePeriod}.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A fetch that fails is followed by one from another node.
final class ClusterTopology implements Topology {
    private static final long ROUTINE_NANOS = SECONDS.toNanos(10);
    private static final long MIN_GAP_NANOS = MILLISECONDS.toNanos(100);
    private static final Duration FETCH_TIMEOUT = Duration.ofSeconds(2);
    private static final long CONSULT_NANOS = MILLISECONDS.toNanos(400);
    private static final int FIRST_NODE = 2;
    private static final int NODE_ID = 2;

    private final Dialer dialer;
    private final Scheduler scheduler;
    private final Server seed;
    private final AtomicReferenceArray<Server> owners;

    /** When each node was last named by an {@code ASK}. A new node has no slot yet, and must not be hung up on. */
    private final Map<Server, Long> importersNanos = new ConcurrentHashMap<>();

    private final ClusterVotes votes;

    /** The primaries that own slots. */
    private volatile Map<Server, Shard> shards = Map.of();

    private volatile Set<Server> primaries = Set.of();
    private volatile Runnable onUpdate = () -> {};
    private List<Server> nodes = List.of();
    private int fetches;
    private long lastFetchNanos;
    private @Nullable Server lastConsulted;
    private long lastConsultNanos;
    private boolean closed;

    private record Shard(Home home, int replicas) {}

    /** Starts from the seed's answer to {@code CLUSTER SLOTS}. */
    ClusterTopology(Dialer dialer, Scheduler scheduler, Server seed, List<Object> slots) {
        this.dialer = dialer;
        this.scheduler = scheduler;
        this.seed = seed;
        this.votes = new ClusterVotes(dialer, scheduler);
        Server[] unknown = new Server[SlotHash.SLOT_COUNT];
        Arrays.fill(unknown, seed);
        this.owners = new AtomicReferenceArray<>(unknown);
        adopt(seed, slots);
    }

    /** Asks one server for its view of the slots, and hangs up. */
    private static CompletableFuture<List<Object>> fetchSlots(Dialer dialer, Server server, Duration timeout) {
        return dialer.dial(server, timeout)
                .thenCompose(connection -> connection
                        .async()
                        .clusterSlots()
                        .toCompletableFuture()
                        .copy()
                        .orTimeout(timeout.toNanos(), NANOSECONDS)
                        .whenComplete((slots, error) -> connection.closeAsync()));
    }

    @Override
    public Server primaryOf(int slot) {
        return owners.get(slot);
    }

    @Override
    public Set<Server> primaries() {
        return primaries;
    }

    @Override
    public Sharding sharding() {
        return Sharding.CLUSTER;
    }

    @Override
    public void watch(Runnable onUpdate) {
        this.onUpdate = onUpdate;
        scheduler.after(ROUTINE_NANOS, this::routine);
    }

    private void routine() {
        scheduler.after(ROUTINE_NANOS, this::routine);
        suspect();
    }

    @Override
    public void suspect() {
        Server asked;
        synchronized (this) {
            long now = scheduler.nowNanos();
            if (closed || now - lastFetchNanos < MIN_GAP_NANOS) {
                return;
            }
            lastFetchNanos = now;
            asked = nodes.get(Math.floorMod(++fetches, nodes.size()));
        }
        fetchSlots(dialer, asked, FETCH_TIMEOUT).thenAccept(slots -> update(asked, slots));
    }

    private void update(Server asked, List<Object> slots) {
        if (!slots.isEmpty()) {
            adopt(asked, slots);
            onUpdate.run();
        }
    }

    @Override
    public void consult(Server primary, StatefulRedisConnection<byte[], byte[]> connection) {
        votes.askIfWanted(primary, connection);
        synchronized (this) {
            long now = scheduler.nowNanos();
            long gapNanos = primary.equals(lastConsulted) ? 2 * CONSULT_NANOS : CONSULT_NANOS;
            if (now - lastConsultNanos < gapNanos) {
                return;
            }
            lastConsulted = primary;
            lastConsultNanos = now;
        }
        connection.async().clusterSlots().thenAccept(slots -> update(primary, slots));
    }

    /** The node's own view decides, so that all clients find the same home. One that only imports a slot has none. */
    @Override
    public CompletableFuture<Home> home(Server primary, StatefulRedisConnection<byte[], byte[]> connection) {
        return connection
                .async()
                .clusterSlots()
                .toCompletableFuture()
                .thenCompose(slots -> Optional.ofNullable(
                                shardsOf(primary, slots).get(primary))
                        .map(shard -> CompletableFuture.completedFuture(shard.home()))
                        .orElseGet(() -> ClusterVotes.ownId(connection).thenApply(id -> new Home(0, id))));
    }

    @Override
    public int successors(Server primary, boolean hasReplicated) {
        // A replica that has failed is left out of the slots, but may be back and reach the others.
        Shard shard = shards.get(primary);
        return Math.max(hasReplicated ? 1 : 0, shard == null ? 0 : shard.replicas());
    }

    @Override
    public long confirmedNanos(Server primary) {
        Map<Server, Shard> now = shards;
        Shard shard = now.get(primary);
        return shard == null
                ? Majority.NO_VOTE
                : votes.confirmedNanos(primary, shard.home().nodeId(), now.keySet());
    }

    @Override
    public Optional<String> missingProtection(Server primary) {
        return votes.missingProtection(primary);
    }

    /** Returns the ids of the primaries in a node's answer to {@code CLUSTER SLOTS}. */
    static List<String> ownerIds(Server asked, List<Object> slots) {
        return shardsOf(asked, slots).values().stream()
                .map(shard -> shard.home().nodeId())
                .toList();
    }

    /** A primary's home is its highest slot, which is the last that resharding takes from it. */
    private static Map<Server, Shard> shardsOf(Server asked, List<Object> slots) {
        Map<Server, Shard> found = new HashMap<>();
        for (Object entry : slots) {
            List<?> range = (List<?>) entry;
            List<?> node = (List<?>) range.get(FIRST_NODE);
            Home home = new Home(((Long) range.get(1)).intValue(), new String((byte[]) node.get(NODE_ID), UTF_8));
            found.merge(
                    serverOf(asked, node),
                    new Shard(home, range.size() - FIRST_NODE - 1),
                    (one, other) -> one.home().slot() > other.home().slot() ? one : other);
        }
        return found;
    }

    private static Server serverOf(Server asked, List<?> node) {
        return at(asked, node.get(0) instanceof byte[] host ? new String(host, UTF_8) : "", (Long) node.get(1));
    }

    /** Each range is its first slot, its last slot, its primary and then its replicas. */
    private synchronized void adopt(Server asked, List<Object> slots) {
        Set<Server> known = new LinkedHashSet<>(List.of(seed));
        Set<Server> owning = new LinkedHashSet<>();
        for (Object entry : slots) {
            List<?> range = (List<?>) entry;
            List<Server> servers = range.subList(FIRST_NODE, range.size()).stream()
                    .map(node -> serverOf(asked, (List<?>) node))
                    .toList();
            known.addAll(servers);
            owning.add(servers.get(0));
            for (long slot = (Long) range.get(0); slot <= (Long) range.get(1); slot++) {
                owners.set((int) slot, servers.get(0));
            }
        }
        importersNanos.values().removeIf(named -> scheduler.nowNanos() - named > FETCH_TIMEOUT.toNanos());
        owning.addAll(importersNanos.keySet());
        nodes = List.copyOf(known);
        shards = shardsOf(asked, slots);
        primaries = Set.copyOf(owning);
    }

    @Override
    public Optional<Server> redirect(Server from, String errorReply) {
        String[] words = errorReply.strip().split(" ", -1);
        int colon = words[2].lastIndexOf(':');
        Server target = at(from, words[2].substring(0, colon), Long.parseLong(words[2].substring(colon + 1)));
        if (words[0].equals("MOVED")) {
            owners.set(Integer.parseInt(words[1]), target);
            suspect();
        } else {
            importersNanos.put(target, scheduler.nowNanos());
        }
        return Optional.of(target);
    }

    /** A node that does not know its own address leaves the host out. */
    private static Server at(Server asked, String host, long port) {
        RedisURI uri = Objects.requireNonNull(asked.uri());
        return Server.like(
                uri, asked.givenHost(), host.isEmpty() || host.equals("?") ? uri.getHost() : host, (int) port);
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        votes.close();
    }
}

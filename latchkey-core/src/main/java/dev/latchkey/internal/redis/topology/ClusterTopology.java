package dev.latchkey.internal.redis.topology;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.redis.GracePeriod;
import dev.latchkey.internal.redis.Sharding;
import dev.latchkey.internal.redis.Slots;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The slot map of a Redis Cluster.
 *
 * <p>The map is only a guess: a node that does not own a slot says so, and {@link #redirect} corrects that slot at once.
 * The whole map is fetched again now and then, and several times a second while a primary is suspect. Each fetch asks
 * the next known node over a connection of its own, so neither a frozen node nor one that is cut off from the others can
 * keep the map out of date. In between, the primaries take turns to be asked twice a second, so that an idle client
 * hears of a promotion within the new primary's {@link GracePeriod}.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A fetch that fails is followed by one from another node.
public final class ClusterTopology implements Topology {
    private static final long REFRESH_NANOS = SECONDS.toNanos(10);
    private static final long MIN_GAP_NANOS = MILLISECONDS.toNanos(100);
    private static final Duration FETCH_TIMEOUT = Duration.ofSeconds(2);
    private static final long POLL_NANOS = MILLISECONDS.toNanos(400);
    private final Scheduler scheduler;
    private final Server seed;
    private final AtomicReferenceArray<Server> owners;

    /** When each node was last named by an {@code ASK}. A new node has no slot yet, and must not be hung up on. */
    private final Map<Server, Long> importersNanos = new ConcurrentHashMap<>();

    private final ClusterVotes votes;

    /** The primaries that own slots, each with its highest range. */
    private volatile Map<Server, ClusterSlots.Range> shards = Map.of();

    private volatile Set<Server> primaries = Set.of();
    private volatile Runnable onUpdate = () -> {};
    private List<Server> nodes = List.of();
    private int fetches;
    private long lastFetchNanos;
    private @Nullable Server lastPolled;
    private long lastPollNanos;
    private boolean closed;

    /** Starts from the seed's answer to {@code CLUSTER SLOTS}. */
    public ClusterTopology(Scheduler scheduler, Server seed, List<Object> slots) {
        this.scheduler = scheduler;
        this.seed = seed;
        this.votes = new ClusterVotes(scheduler);
        Server[] unknown = new Server[Slots.COUNT];
        Arrays.fill(unknown, seed);
        this.owners = new AtomicReferenceArray<>(unknown);
        adopt(ClusterSlots.parse(seed, slots));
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
        scheduler.after(REFRESH_NANOS, this::refreshRegularly);
    }

    private void refreshRegularly() {
        scheduler.after(REFRESH_NANOS, this::refreshRegularly);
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
        asked.askOnce(FETCH_TIMEOUT, scheduler, connection -> ClusterSlots.ask(asked, connection))
                .thenAccept(this::update);
    }

    private void update(ClusterSlots slots) {
        if (!slots.ranges().isEmpty()) {
            adopt(slots);
            onUpdate.run();
        }
    }

    @Override
    public void onHeartbeat(Server primary, Connection connection) {
        votes.askIfWanted(primary, connection);
        synchronized (this) {
            long now = scheduler.nowNanos();
            long gapNanos = primary.equals(lastPolled) ? 2 * POLL_NANOS : POLL_NANOS;
            if (now - lastPollNanos < gapNanos) {
                return;
            }
            lastPolled = primary;
            lastPollNanos = now;
        }
        ClusterSlots.ask(primary, connection).thenAccept(this::update);
    }

    /**
     * The marker is in the primary's highest slot. The node's own view decides, so that all clients find the same. A node
     * that only imports a slot owns none.
     */
    @Override
    public CompletableFuture<MarkerPlace> markerPlace(Server primary, Connection connection) {
        return ClusterSlots.ask(primary, connection).thenCompose(slots -> {
            ClusterSlots.Range highest = slots.highestRanges().get(primary);
            return highest != null
                    ? CompletableFuture.completedFuture(new MarkerPlace(highest.last(), highest.primaryId()))
                    : ClusterVotes.ownId(connection).thenApply(id -> new MarkerPlace(0, id));
        });
    }

    @Override
    public int promotableReplicas(Server primary, boolean hasReplicated) {
        // A replica that has failed is left out of the slots, but may be back and reach the others.
        ClusterSlots.Range shard = shards.get(primary);
        return Math.max(hasReplicated ? 1 : 0, shard == null ? 0 : shard.replicas());
    }

    @Override
    public long confirmedNanos(Server primary) {
        Map<Server, ClusterSlots.Range> now = shards;
        ClusterSlots.Range shard = now.get(primary);
        return shard == null ? Majority.NO_VOTE : votes.confirmedNanos(primary, shard.primaryId(), now.keySet());
    }

    @Override
    public Optional<String> missingProtection(Server primary) {
        return votes.missingProtection(primary);
    }

    private synchronized void adopt(ClusterSlots slots) {
        Set<Server> known = new LinkedHashSet<>(List.of(seed));
        Set<Server> owning = new LinkedHashSet<>();
        for (ClusterSlots.Range range : slots.ranges()) {
            Server primary = range.primary();
            known.addAll(range.servers());
            owning.add(primary);
            for (int slot = range.first(); slot <= range.last(); slot++) {
                owners.set(slot, primary);
            }
        }
        importersNanos.values().removeIf(named -> scheduler.nowNanos() - named > FETCH_TIMEOUT.toNanos());
        owning.addAll(importersNanos.keySet());
        nodes = List.copyOf(known);
        shards = slots.highestRanges();
        primaries = Collections.unmodifiableSet(owning);
    }

    @Override
    public Optional<Server> redirect(Server from, String errorReply) {
        String[] words = errorReply.strip().split(" ", -1);
        int colon = words[2].lastIndexOf(':');
        Server target = ClusterSlots.serverAt(
                from, words[2].substring(0, colon), Integer.parseInt(words[2].substring(colon + 1)));
        if (words[0].equals("MOVED")) {
            owners.set(Integer.parseInt(words[1]), target);
            suspect();
        } else {
            importersNanos.put(target, scheduler.nowNanos());
        }
        return Optional.of(target);
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        votes.close();
    }
}

package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.threads.Scheduler;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * The slots of a Redis Cluster.
 *
 * <p>The map is only a guess: a node that does not own a slot says so, and {@link #redirect} corrects that slot at once.
 * The whole map is fetched again now and then, and several times a second while a primary is suspect. Each fetch asks
 * the next known node over a connection of its own, so neither a frozen node nor one that is cut off from the others can
 * keep this client in the past.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A fetch that fails is followed by one from another node.
final class ClusterTopology implements Topology {
    private static final long ROUTINE_NANOS = SECONDS.toNanos(10);
    private static final long MIN_GAP_NANOS = MILLISECONDS.toNanos(100);
    private static final Duration FETCH_TIMEOUT = Duration.ofSeconds(2);
    private static final int FIRST_NODE = 2;

    private final Dialer dialer;
    private final Scheduler scheduler;
    private final Server seed;
    private final AtomicReferenceArray<Server> owners;

    /** When each node was last named by an {@code ASK}. A new node has no slot yet, and must not be hung up on. */
    private final Map<Server, Long> importersNanos = new ConcurrentHashMap<>();

    private volatile Set<Server> primaries = Set.of();
    private volatile Runnable onUpdate = () -> {};
    private List<Server> nodes = List.of();
    private int fetches;
    private long lastFetchNanos;
    private boolean closed;

    /** Starts from the seed's answer to {@code CLUSTER SLOTS}. */
    ClusterTopology(Dialer dialer, Scheduler scheduler, Server seed, List<Object> slots) {
        this.dialer = dialer;
        this.scheduler = scheduler;
        this.seed = seed;
        Server[] unknown = new Server[SlotHash.SLOT_COUNT];
        Arrays.fill(unknown, seed);
        this.owners = new AtomicReferenceArray<>(unknown);
        adopt(seed, slots);
    }

    /** Asks one server for its view of the slots, and hangs up. */
    static CompletableFuture<List<Object>> fetchSlots(Dialer dialer, Server server, Duration timeout) {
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
    public boolean isSharded() {
        return true;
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
        fetchSlots(dialer, asked, FETCH_TIMEOUT).thenAccept(slots -> {
            if (!slots.isEmpty()) {
                adopt(asked, slots);
                onUpdate.run();
            }
        });
    }

    /** Each range is its first slot, its last slot, its primary and then its replicas. */
    private synchronized void adopt(Server asked, List<Object> slots) {
        Set<Server> known = new LinkedHashSet<>(List.of(seed));
        Set<Server> owning = new LinkedHashSet<>();
        for (Object entry : slots) {
            List<?> range = (List<?>) entry;
            List<Server> servers = range.subList(FIRST_NODE, range.size()).stream()
                    .map(node -> (List<?>) node)
                    .map(node -> at(asked, node.get(0) instanceof byte[] host ? new String(host, UTF_8) : "", (Long)
                            node.get(1)))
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
        return Server.like(uri, host.isEmpty() || host.equals("?") ? uri.getHost() : host, (int) port);
    }

    @Override
    public synchronized void close() {
        closed = true;
    }
}

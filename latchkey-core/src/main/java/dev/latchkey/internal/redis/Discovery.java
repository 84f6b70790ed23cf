package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.LatchkeyException;
import dev.latchkey.internal.threads.Scheduler;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Finds out what stands behind an address: one server, a proxy, a Sentinel group or a cluster. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for the connection to close.
final class Discovery {
    private final Deployment deployment;
    private final Dialer dialer;
    private final Scheduler scheduler;
    private final Duration patience;

    Discovery(Deployment deployment, Dialer dialer, Scheduler scheduler, Duration timeout) {
        this.deployment = deployment;
        this.dialer = dialer;
        this.scheduler = scheduler;
        this.patience = timeout.compareTo(Dialer.FIRST_TIMEOUT) > 0 ? timeout : Dialer.FIRST_TIMEOUT;
    }

    /**
     * Blocks until a seed has answered.
     *
     * @throws LatchkeyException naming the cause, if none does
     */
    Topology discover() {
        List<Server> seeds = deployment.seeds.get();
        RedisURI uri = seeds.get(0).uri();
        if (uri != null && !uri.getSentinels().isEmpty()) {
            return sentinels(uri);
        }
        List<Failure> failures = new ArrayList<>();
        for (Server seed : seeds) {
            try {
                return dialer.dial(seed, patience)
                        .thenCompose(connection -> ask(seed, connection)
                                .orTimeout(patience.toNanos(), NANOSECONDS)
                                .whenComplete((topology, error) -> connection.closeAsync()))
                        // Lettuce never ends a dial whose threads are shut down under it.
                        .orTimeout(3 * patience.toNanos(), NANOSECONDS)
                        .join();
            } catch (CompletionException e) {
                failures.add(ErrorTranslator.ofDial(seed.name(), e));
            }
        }
        throw Failure.mostTelling(failures).toException();
    }

    private CompletableFuture<Topology> ask(Server seed, StatefulRedisConnection<byte[], byte[]> connection) {
        return Sharding.of(connection)
                .thenCompose(sharding -> sharding.equals(Sharding.CLUSTER)
                        ? connection.async().clusterSlots().thenApply(slots -> cluster(seed, slots))
                        : CompletableFuture.completedFuture(new Topology.Fixed(seed, sharding)));
    }

    private Topology cluster(Server seed, List<Object> slots) {
        if (seed.uri() == null) {
            throw new Unfit("the Lettuce client points at a cluster node."
                    + " Pass its RedisURI as well, or pass a RedisClusterClient.");
        }
        return new ClusterTopology(dialer, scheduler, seed, slots);
    }

    private Topology sentinels(RedisURI uri) {
        SentinelTopology topology = new SentinelTopology(uri, dialer, scheduler);
        try {
            topology.discover();
            return topology;
        } catch (RuntimeException e) {
            topology.close();
            throw e;
        }
    }
}

package dev.latchkey.internal.redis.topology;

import dev.latchkey.internal.redis.ErrorTranslator;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.UnusableServerException;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.ReconnectingConnection;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Finds out what stands behind an address: one server, a proxy, a Sentinel group or a cluster. */
public final class Discovery {
    private final Endpoints endpoints;
    private final Scheduler scheduler;
    private final Duration timeout;

    /** The timeout is that of a call. Each seed gets at least as long as any first dial. */
    public Discovery(Endpoints endpoints, Scheduler scheduler, Duration timeout) {
        this.endpoints = endpoints;
        this.scheduler = scheduler;
        this.timeout = Collections.max(List.of(timeout, ReconnectingConnection.FIRST_DIAL_TIMEOUT));
    }

    /**
     * Blocks until a seed has answered.
     *
     * @throws LatchkeyException naming the cause, if none does
     */
    public Topology discover() {
        return endpoints.sentinelGroup().map(this::askSentinels).orElseGet(this::askSeeds);
    }

    private Topology askSeeds() {
        List<Failure> failures = new ArrayList<>();
        for (Server seed : endpoints.seeds()) {
            CompletableFuture<Topology> found = seed.askOnce(timeout, scheduler, connection -> ask(seed, connection));
            try {
                // Lettuce never ends a dial whose threads are shut down under it.
                return scheduler.orTimeout(found, timeout.multipliedBy(3)).join();
            } catch (CompletionException e) {
                failures.add(ErrorTranslator.ofDial(seed.name(), e));
            }
        }
        throw Failure.mostTelling(failures).toException();
    }

    private CompletableFuture<Topology> ask(Server seed, Connection connection) {
        return new ProxyProbe(connection)
                .sharding()
                .thenCompose(sharding -> sharding.isCluster()
                        ? connection.send(ClusterSlots.COMMAND).thenApply(slots -> cluster(seed, slots))
                        : CompletableFuture.completedFuture(new SingleAddress(seed, sharding)));
    }

    private Topology cluster(Server seed, List<Object> slots) {
        if (!seed.isAddressKnown()) {
            throw new UnusableServerException("the Lettuce client points at a cluster node."
                    + " Pass its RedisURI as well, or pass a RedisClusterClient.");
        }
        return new ClusterTopology(scheduler, seed, slots);
    }

    private Topology askSentinels(Endpoints.SentinelGroup group) {
        SentinelTopology topology = new SentinelTopology(group, scheduler);
        try {
            topology.discover().join().ifPresent(failure -> {
                throw failure.toException();
            });
            return topology;
        } catch (RuntimeException e) {
            topology.close();
            throw e;
        }
    }
}

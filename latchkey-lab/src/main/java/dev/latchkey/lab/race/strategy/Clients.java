package dev.latchkey.lab.race.strategy;

import dev.latchkey.Latchkey;
import dev.latchkey.QuorumLocks;
import dev.latchkey.lab.redisson.RedissonSetup;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;

/** One shop's clients of the servers that keep the lock. Each connects on first use. */
public final class Clients implements AutoCloseable {
    private final @Nullable Clients stockServer;
    private final List<String> urls;
    private final Duration lease;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final List<Runnable> closers = new ArrayList<>(List.of(timer::shutdownNow));
    private final Map<String, RedissonClient> redissonByUrl = new HashMap<>();
    private @Nullable RedisCommands<String, String> redis;
    private @Nullable Latchkey latchkey;
    private @Nullable Latchkey latchkeyWithOneReplica;
    private @Nullable QuorumLocks quorum;

    /** Creates the clients of the server that keeps the stock, and by default the lock too. */
    public Clients(String url) {
        this(null, List.of(url), Strategy.LEASE);
    }

    private Clients(@Nullable Clients stockServer, List<String> urls, Duration lease) {
        this.stockServer = stockServer;
        this.urls = urls;
        this.lease = lease;
    }

    /** Returns clients that leave the stock where it is, and lock on a Sentinel group or on independent servers. */
    public Clients lockingAt(List<String> lockUrls, Duration lockLease) {
        return new Clients(this, lockUrls, lockLease);
    }

    /** Returns the clients of the server that keeps the stock. */
    Clients stockServer() {
        return Objects.requireNonNullElse(stockServer, this);
    }

    Duration lease() {
        return lease;
    }

    ScheduledExecutorService timer() {
        return timer;
    }

    synchronized RedisCommands<String, String> redis() {
        if (redis == null) {
            RedisClient client = RedisClient.create(urls.get(0));
            closers.add(client::shutdown);
            redis = client.connect().sync();
        }
        return redis;
    }

    /** Leaves the acknowledgement by replicas at its default. */
    synchronized Latchkey latchkey() {
        if (latchkey == null) {
            latchkey = latchkeyBuilder().connect();
            closers.add(latchkey::close);
        }
        return latchkey;
    }

    synchronized Latchkey latchkeyWithOneReplica() {
        if (latchkeyWithOneReplica == null) {
            latchkeyWithOneReplica = latchkeyBuilder().replicas(1).connect();
            closers.add(latchkeyWithOneReplica::close);
        }
        return latchkeyWithOneReplica;
    }

    private Latchkey.Builder latchkeyBuilder() {
        return Latchkey.builder(urls.get(0)).lease(lease).keyPrefix(Product.LOCK_PREFIX);
    }

    /** The restart guard is off because the race's servers have only just started: they would not vote for a lease. */
    synchronized QuorumLocks quorum() {
        if (quorum == null) {
            quorum = QuorumLocks.builder(urls)
                    .lease(lease)
                    .keyPrefix(Product.LOCK_PREFIX)
                    .restartGuard(false)
                    .connect();
            closers.add(quorum::close);
        }
        return quorum;
    }

    RedissonClient redisson() {
        return redissonAt(urls.get(0));
    }

    List<RedissonClient> redissonOfEachServer() {
        return urls.stream().map(this::redissonAt).toList();
    }

    private synchronized RedissonClient redissonAt(String url) {
        return redissonByUrl.computeIfAbsent(
                url, unused -> Redisson.create(RedissonSetup.at(url).setLockWatchdogTimeout(lease.toMillis())));
    }

    @Override
    public synchronized void close() {
        redissonByUrl.values().forEach(RedissonClient::shutdown);
        closers.forEach(Runnable::run);
    }
}

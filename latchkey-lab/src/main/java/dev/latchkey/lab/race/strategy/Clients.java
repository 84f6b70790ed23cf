package dev.latchkey.lab.race.strategy;

import dev.latchkey.Latchkey;
import dev.latchkey.QuorumLocks;
import dev.latchkey.lab.redisson.RedissonSetup;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** One shop's clients of a server, a Sentinel group or a quorum. Each connects on first use. Safe for many threads. */
public final class Clients implements AutoCloseable {
    private final List<String> urls;
    private final Duration lease;
    private final Map<String, Object> opened = new HashMap<>();
    private final Deque<Runnable> closers = new ArrayDeque<>();

    public Clients(List<String> urls, Duration lease) {
        this.urls = urls;
        this.lease = lease;
    }

    Duration lease() {
        return lease;
    }

    RedisCommands<String, String> redis() {
        RedisClient client = once("lettuce", () -> RedisClient.create(urls.get(0)), RedisClient::shutdown);
        return once("commands", () -> client.connect().sync(), closedWithItsClient -> {});
    }

    /** Leaves the acknowledgement by replicas at its default. */
    Latchkey latchkey() {
        return once("latchkey", builder()::connect, Latchkey::close);
    }

    Latchkey latchkeyWithOneReplica() {
        return once("replicas", builder().replicas(1)::connect, Latchkey::close);
    }

    /** The restart guard is off because the race's servers have only just started: they would not vote for a lease. */
    QuorumLocks quorum() {
        QuorumLocks.Builder builder = QuorumLocks.builder(urls).lease(lease).keyPrefix(Product.LOCK_PREFIX);
        return once("quorum", builder.restartGuard(false)::connect, QuorumLocks::close);
    }

    RedissonClient redisson() {
        return redissonOfEachServer().get(0);
    }

    List<RedissonClient> redissonOfEachServer() {
        return urls.stream().map(this::redissonAt).toList();
    }

    private RedissonClient redissonAt(String url) {
        Config config = RedissonSetup.at(url).setLockWatchdogTimeout(lease.toMillis());
        return once("redisson " + url, () -> Redisson.create(config), RedissonClient::shutdown);
    }

    private Latchkey.Builder builder() {
        return Latchkey.builder(urls.get(0)).lease(lease).keyPrefix(Product.LOCK_PREFIX);
    }

    @SuppressWarnings("unchecked") // A name always stands for the same type.
    private synchronized <T> T once(String name, Supplier<T> connect, Consumer<T> close) {
        return (T) opened.computeIfAbsent(name, unused -> {
            T client = connect.get();
            closers.push(() -> close.accept(client));
            return client;
        });
    }

    @Override
    public synchronized void close() {
        closers.forEach(Runnable::run);
    }
}

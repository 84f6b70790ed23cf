package dev.latchkey.lab.race;

import dev.latchkey.localredis.LocalRedis;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The processes that a race runs on: Redis and the shops.
 *
 * <p>Closing ends them and, on a server that is not ours, deletes the run's keys. After Ctrl-C, a shutdown hook
 * closes it from another thread while the race is still running. The monitor keeps a shop from starting after that.
 */
final class Testbed implements AutoCloseable {
    private final @Nullable LocalRedis ownRedis;
    private final String url;
    private final RaceRedis redis;
    private final Map<Integer, Shop> shops = new TreeMap<>();
    private boolean closed;

    /** Uses the server at this URL, or starts one if there is none. */
    Testbed(@Nullable String givenUrl) {
        ownRedis = givenUrl == null ? LocalRedis.start() : null;
        url = givenUrl == null ? Objects.requireNonNull(ownRedis).url() : givenUrl;
        redis = new RaceRedis(url);
    }

    RaceRedis redis() {
        return redis;
    }

    /** Returns the shops, but for any that the nemesis has killed. */
    synchronized List<Shop> shops() {
        return List.copyOf(shops.values());
    }

    synchronized void kill(Shop shop) {
        shop.jvm().close();
        shops.remove(shop.number());
    }

    /** Starts those of the shops that are not running, and returns whether there were any. */
    synchronized boolean startShops(int count) {
        if (closed) {
            throw new IllegalStateException("The race was stopped.");
        }
        boolean missing = shops.size() < count;
        for (int number = 1; number <= count; number++) {
            shops.computeIfAbsent(number, free -> Shop.start(free, url));
        }
        return missing;
    }

    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        shops.values().forEach(shop -> shop.jvm().close());
        try (ownRedis;
                redis) {
            if (ownRedis == null) {
                redis.deleteOwnKeys();
            }
        }
    }
}

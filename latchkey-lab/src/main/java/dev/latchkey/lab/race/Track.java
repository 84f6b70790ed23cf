package dev.latchkey.lab.race;

import dev.latchkey.localredis.LocalRedis;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The processes that a race runs on: Redis, the shops, and any servers that one cell has for its lock.
 *
 * <p>Closing ends them and, on a server that is not ours, deletes the run's keys. A shutdown hook closes too, so Ctrl-C
 * cleans up from another thread while the race is still running. The monitor keeps a shop from starting after that.
 */
final class Track implements AutoCloseable {
    private final @Nullable LocalRedis ownRedis;
    private final String url;
    private final RaceRedis redis;
    private final Map<Integer, Shop> shops = new TreeMap<>();
    private final Thread hook = new Thread(this::abort, "race-cleanup");
    private @Nullable LockSite site;
    private volatile boolean aborted;
    private boolean closed;

    /** Uses the server at this URL, or starts one if there is none. */
    Track(@Nullable String givenUrl) {
        ownRedis = givenUrl == null ? LocalRedis.start() : null;
        url = givenUrl == null ? Objects.requireNonNull(ownRedis).url() : givenUrl;
        redis = new RaceRedis(url);
        Runtime.getRuntime().addShutdownHook(hook);
    }

    RaceRedis redis() {
        return redis;
    }

    synchronized List<Shop> shops() {
        return List.copyOf(shops.values());
    }

    /** Starts those of the shops that are not running, and returns whether there were any. */
    boolean startShops(int count) {
        List<Shop> started = launchMissing(count);
        started.forEach(Shop::awaitReady);
        return !started.isEmpty();
    }

    synchronized LockSite startSite(Supplier<LockSite> starter) {
        requireOpen();
        site = starter.get();
        return site;
    }

    synchronized void closeSite() {
        if (site != null) {
            site.close();
            site = null;
        }
    }

    /** Returns whether the JVM is shutting down, which explains any failure of the race. */
    boolean wasAborted() {
        return aborted;
    }

    @Override
    public void close() {
        tearDown();
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException shuttingDown) {
            aborted = true;
        }
    }

    private synchronized List<Shop> launchMissing(int count) {
        requireOpen();
        List<Shop> started = new ArrayList<>();
        for (int number = 1; number <= count; number++) {
            Optional<Shop> former = Optional.ofNullable(shops.get(number));
            if (former.filter(Shop::isAlive).isEmpty()) {
                former.ifPresent(Shop::close);
                Shop shop = new Shop(number, url);
                shops.put(number, shop);
                started.add(shop);
            }
        }
        return started;
    }

    private void requireOpen() {
        if (closed) {
            throw new RaceException("The race was stopped.");
        }
    }

    private void abort() {
        aborted = true;
        tearDown();
    }

    private synchronized void tearDown() {
        if (closed) {
            return;
        }
        closed = true;
        shops.values().forEach(Shop::close);
        closeSite();
        try (ownRedis;
                redis) {
            if (ownRedis == null) {
                redis.deleteOwnKeys();
            }
        }
    }
}

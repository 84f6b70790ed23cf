package dev.latchkey.lab.bench.lock;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.UUID;

/** A number in Redis that is raised by GET and then SET, so that it needs a lock. */
final class RedisCounter implements AutoCloseable {
    private final String key;
    private final RedisClient client;
    private final RedisCommands<String, String> reader;

    /** Opens a counter that exists. */
    RedisCounter(String url, String key) {
        this.key = key;
        this.client = RedisClient.create(url);
        this.reader = client.connect().sync();
    }

    static RedisCounter create(String url) {
        RedisCounter counter = new RedisCounter(url, "counter:" + UUID.randomUUID());
        counter.reader.set(counter.key, "0");
        return counter;
    }

    String key() {
        return key;
    }

    long read() {
        return Long.parseLong(reader.get(key));
    }

    /** Returns a way to add one, over a connection of its own. */
    Runnable newIncrement() {
        RedisCommands<String, String> redis = client.connect().sync();
        return () -> redis.set(key, Long.toString(Long.parseLong(redis.get(key)) + 1));
    }

    @Override
    public void close() {
        client.shutdown();
    }
}

package dev.latchkey.lab.bench;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.UUID;

/** A number in Redis and a Lettuce connection to it. It is changed by GET and then SET, so writers need a lock. */
public record RedisCounter(RedisClient client, StatefulRedisConnection<String, String> connection, String key)
        implements AutoCloseable {
    /** Connects to a counter that exists. */
    public static RedisCounter open(String url, String key) {
        RedisClient client = RedisClient.create(url);
        return new RedisCounter(client, client.connect(), key);
    }

    /** Creates a counter under a new key with this prefix. */
    public static RedisCounter create(String url, String prefix, long value) {
        RedisCounter counter = open(url, prefix + UUID.randomUUID());
        counter.set(value);
        return counter;
    }

    /** Returns the same counter on a connection of its own. Closing either closes both. */
    public RedisCounter newConnection() {
        return new RedisCounter(client, client.connect(), key);
    }

    public long get() {
        return Long.parseLong(connection.sync().get(key));
    }

    public void set(long value) {
        connection.sync().set(key, Long.toString(value));
    }

    @Override
    public void close() {
        client.shutdown();
    }
}

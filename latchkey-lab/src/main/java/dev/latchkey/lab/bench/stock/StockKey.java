package dev.latchkey.lab.bench.stock;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.UUID;

/** The peers' whole stock: one number in Redis, and a Lettuce connection to it. */
final class StockKey implements AutoCloseable {
    final String name = "stock:" + UUID.randomUUID();
    final StatefulRedisConnection<String, String> connection;

    private final RedisClient client;
    private final long units;

    StockKey(String url, long units) {
        this.client = RedisClient.create(url);
        this.connection = client.connect();
        this.units = units;
        set(units);
    }

    long left() {
        return Long.parseLong(connection.sync().get(name));
    }

    void set(long left) {
        connection.sync().set(name, Long.toString(left));
    }

    long sold() {
        return units - left();
    }

    @Override
    public void close() {
        client.shutdown();
    }
}

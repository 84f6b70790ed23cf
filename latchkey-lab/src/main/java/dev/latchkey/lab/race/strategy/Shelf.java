package dev.latchkey.lab.race.strategy;

import io.lettuce.core.api.sync.RedisCommands;
import java.util.concurrent.locks.Lock;

/** The stock as a plain Redis string, and the three steps that every lock is there to protect. */
public final class Shelf {
    private final RedisCommands<String, String> redis;
    private final String key;

    /** Creates a handle on the product's stock. */
    public Shelf(Clients clients, Product product) {
        this.redis = clients.stockServer().redis();
        this.key = product.stockKey();
    }

    /** {@link #sellOne} between {@code lock()} and {@code unlock()}. */
    void sellOneUnder(Lock lock, Order order) {
        lock.lock();
        try {
            sellOne(order);
        } finally {
            order.releasing();
            lock.unlock();
        }
    }

    /** GET, check, SET. */
    void sellOne(Order order) {
        int units = get();
        order.read(units);
        if (units > 0) {
            set(units - 1);
            order.wrote(units - 1);
        }
    }

    int get() {
        return Integer.parseInt(redis.get(key));
    }

    void set(int units) {
        redis.set(key, Integer.toString(units));
    }
}

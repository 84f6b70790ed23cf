package dev.latchkey.lab.race.strategy;

import io.lettuce.core.SetArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.UUID;

/** {@code SET NX} with no expiry. Nobody ever overlaps the holder, and if the holder dies nobody ever follows it. */
public final class SetnxNoExpiry implements Strategy {
    private final RedisCommands<String, String> redis;
    private final String key;
    private final Shelf shelf;

    public SetnxNoExpiry(Clients clients, Product product) {
        redis = clients.redis();
        key = product.lockKey();
        shelf = new Shelf(clients, product);
    }

    @Override
    public void deduct(Order order) {
        if (redis.set(key, UUID.randomUUID().toString(), SetArgs.Builder.nx()) == null) {
            return;
        }
        try {
            shelf.sellOne(order);
        } finally {
            order.releasing();
            redis.del(key);
        }
    }
}

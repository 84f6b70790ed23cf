package dev.latchkey.lab.race.strategy;

import io.lettuce.core.SetArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.UUID;

/** {@code SET NX EX}, then {@code DEL}. A holder that outlasts its key overlaps the next one, and frees its lock too. */
public final class SetnxDel implements Strategy {
    private final RedisCommands<String, String> redis;
    private final String key;
    private final Duration lease;
    private final Shelf shelf;

    public SetnxDel(Clients clients, Product product) {
        redis = clients.redis();
        key = product.lockKey();
        lease = clients.lease();
        shelf = new Shelf(clients, product);
    }

    @Override
    public void deduct(Order order) {
        if (redis.set(key, UUID.randomUUID().toString(), SetArgs.Builder.nx().ex(lease)) == null) {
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

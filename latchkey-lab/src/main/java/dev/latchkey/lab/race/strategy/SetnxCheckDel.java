package dev.latchkey.lab.race.strategy;

import io.lettuce.core.SetArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.UUID;

/** The key holds a client id, which the release checks. The key can still change hands between check and delete. */
public final class SetnxCheckDel implements Strategy {
    private final RedisCommands<String, String> redis;
    private final String key;
    private final Duration lease;
    private final Shelf shelf;

    public SetnxCheckDel(Clients clients, Product product) {
        redis = clients.redis();
        key = product.lockKey();
        lease = clients.lease();
        shelf = new Shelf(clients, product);
    }

    @Override
    public void deduct(Order order) {
        String clientId = UUID.randomUUID().toString();
        if (redis.set(key, clientId, SetArgs.Builder.nx().ex(lease)) == null) {
            return;
        }
        try {
            shelf.sellOne(order);
        } finally {
            boolean ours = clientId.equals(redis.get(key));
            order.releasing();
            if (ours) {
                redis.del(key);
            }
        }
    }
}

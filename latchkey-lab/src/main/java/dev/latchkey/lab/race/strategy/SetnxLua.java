package dev.latchkey.lab.race.strategy;

import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;

/** The {@link TextbookLock}. It never frees another's lock, but a slow holder works on after its key has expired. */
public final class SetnxLua implements Strategy {
    private final RedisCommands<String, String> redis;
    private final String name;
    private final Duration lease;
    private final Shelf shelf;

    public SetnxLua(Clients clients, Product product) {
        redis = clients.redis();
        name = product.name();
        lease = clients.lease();
        shelf = new Shelf(clients, product);
    }

    @Override
    public void deduct(Order order) {
        TextbookLock lock = new TextbookLock(name, redis);
        if (!lock.tryLock(lease.toSeconds())) {
            return;
        }
        try {
            shelf.sellOne(order);
        } finally {
            order.releasing();
            lock.unLock();
        }
    }
}

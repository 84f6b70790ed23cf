package dev.latchkey.lab.race.strategy;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.redisson.api.RLock;

/** Redisson with a lease given. That turns its watchdog off, so the key expires under a slow holder. */
public final class RedissonFixed implements Strategy {
    private final RLock lock;
    private final Duration lease;
    private final Shelf shelf;

    public RedissonFixed(Clients clients, Product product) {
        lock = clients.redisson().getLock(product.lockKey());
        lease = clients.lease();
        shelf = new Shelf(clients, product);
    }

    @Override
    public void deduct(Order order) {
        lock.lock(lease.toMillis(), TimeUnit.MILLISECONDS);
        try {
            shelf.sellOne(order);
        } finally {
            order.releasing();
            lock.unlock();
        }
    }
}

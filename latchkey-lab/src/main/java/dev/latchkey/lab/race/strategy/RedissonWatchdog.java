package dev.latchkey.lab.race.strategy;

import org.redisson.api.RLock;

/** Redisson with its watchdog, whose timeout {@link Clients} sets to the lease. The watchdog freezes with the holder. */
public final class RedissonWatchdog implements Strategy {
    private final RLock lock;
    private final Shelf shelf;

    public RedissonWatchdog(Clients clients, Product product) {
        lock = clients.redisson().getLock(product.lockKey());
        shelf = new Shelf(clients, product);
    }

    @Override
    public void deduct(Order order) {
        shelf.sellOneUnder(lock, order);
    }
}

package dev.latchkey.lab.race.strategy;

import dev.latchkey.lab.redisson.RedissonSetup;
import java.util.concurrent.locks.Lock;

/** Redisson's lock on a majority of independent servers, with a client and a watchdog for each. */
public final class RedissonRedlock implements Strategy {
    private final Lock lock;
    private final Shelf shelf;

    public RedissonRedlock(Clients clients, Product product) {
        lock = RedissonSetup.redLock(clients.redissonOfEachServer(), product.lockKey());
        shelf = new Shelf(clients, product);
    }

    @Override
    public void deduct(Order order) {
        shelf.sellOneUnder(lock, order);
    }
}

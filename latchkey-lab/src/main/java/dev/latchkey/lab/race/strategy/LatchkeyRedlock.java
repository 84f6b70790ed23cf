package dev.latchkey.lab.race.strategy;

import java.util.concurrent.locks.Lock;

/** Latchkey's lock on a majority of independent servers. The stock is not fenced, so the lock is on its own. */
public final class LatchkeyRedlock implements Strategy {
    private final Lock lock;
    private final Shelf shelf;

    public LatchkeyRedlock(Clients clients, Product product) {
        lock = clients.quorum().lock(product.name());
        shelf = new Shelf(clients, product);
    }

    @Override
    public void deduct(Order order) {
        shelf.sellOneUnder(lock, order);
    }
}

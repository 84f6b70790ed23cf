package dev.latchkey.lab.race.strategy;

import dev.latchkey.lock.DistributedLock;

/** Latchkey's renewed lock around a plain GET and SET. A frozen holder learns of its loss, but after it has written. */
public final class LatchkeyLock implements Strategy {
    private final DistributedLock lock;
    private final Shelf shelf;

    public LatchkeyLock(Clients clients, Product product) {
        lock = clients.latchkey().lock(product.name());
        shelf = new Shelf(clients, product);
    }

    @Override
    public void deduct(Order order) {
        shelf.sellOneUnder(lock, order);
    }
}

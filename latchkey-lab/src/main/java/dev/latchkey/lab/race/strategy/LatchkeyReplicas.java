package dev.latchkey.lab.race.strategy;

import java.util.concurrent.locks.Lock;

/** Latchkey's lock, granted only once the replica has it. The stock is not fenced, so the lock is on its own. */
public final class LatchkeyReplicas implements Strategy {
    private final Lock lock;
    private final Shelf shelf;

    public LatchkeyReplicas(Clients clients, Product product) {
        lock = clients.latchkeyWithOneReplica().lock(product.name());
        shelf = new Shelf(clients, product);
    }

    @Override
    public void deduct(Order order) {
        shelf.sellOneUnder(lock, order);
    }
}

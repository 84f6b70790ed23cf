package dev.latchkey.lab.race.strategy;

import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** A lock in memory, like {@code synchronized}. It is right on one server; every further server has its own. */
public final class JvmLock implements Strategy {
    private final Lock lock = new ReentrantLock();
    private final Shelf shelf;

    public JvmLock(Clients clients, Product product) {
        shelf = new Shelf(clients, product);
    }

    @Override
    public void deduct(Order order) {
        shelf.sellOneUnder(lock, order);
    }
}

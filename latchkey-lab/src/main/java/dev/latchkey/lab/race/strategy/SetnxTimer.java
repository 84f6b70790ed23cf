package dev.latchkey.lab.race.strategy;

import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** The {@link TextbookLock}, extended by a timer while the work lasts. A frozen process runs no timer. */
public final class SetnxTimer implements Strategy {
    private final Clients clients;
    private final String name;
    private final Shelf shelf;

    public SetnxTimer(Clients clients, Product product) {
        this.clients = clients;
        name = product.name();
        shelf = new Shelf(clients, product);
    }

    @Override
    public void deduct(Order order) {
        TextbookLock lock = new TextbookLock(name, clients.redis());
        if (!lock.tryLock(clients.lease().toSeconds())) {
            return;
        }
        Runnable extend = () -> lock.extend(clients.lease().toSeconds());
        long periodMillis = clients.lease().toMillis() / 3;
        Future<?> renewal =
                clients.timer().scheduleAtFixedRate(extend, periodMillis, periodMillis, TimeUnit.MILLISECONDS);
        try {
            shelf.sellOne(order);
        } finally {
            renewal.cancel(false);
            order.releasing();
            lock.unLock();
        }
    }
}

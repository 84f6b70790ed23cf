package dev.latchkey.lab.race.strategy;

/** No guard at all. Two orders read the same stock, and both sell that unit. */
public final class NoLock implements Strategy {
    private final Shelf shelf;

    public NoLock(Clients clients, Product product) {
        shelf = new Shelf(clients, product);
    }

    @Override
    public void deduct(Order order) {
        shelf.sellOne(order);
        order.releasing();
    }
}

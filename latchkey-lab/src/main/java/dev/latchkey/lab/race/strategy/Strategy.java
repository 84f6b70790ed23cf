package dev.latchkey.lab.race.strategy;

/** How a shop guards its stock. Each shop makes one instance per product, and calls it from many threads. */
public interface Strategy {
    /** Tries to sell one unit, noting each step on the order. If it notes nothing, the buyer is told to try again. */
    void deduct(Order order) throws InterruptedException;

    /** Sets the stock before a race. A strategy that keeps it elsewhere overrides this and the next. */
    default void restock(Inventory inventory, int units) {
        inventory.set(units);
    }

    /** Reads the stock after a race. */
    default int unitsLeft(Inventory inventory) {
        return inventory.get();
    }
}

package dev.latchkey.lab.race.strategy;

import java.time.Duration;

/** How a shop guards its stock. Each shop makes one instance per product, and calls it from many threads. */
public interface Strategy {
    /** The lease of every lock, unless its server is to fail. One second is the least that {@code SET NX EX} can ask for. */
    Duration LEASE = Duration.ofSeconds(1);

    /** Tries to sell one unit, noting each step on the order. If it notes nothing, the buyer is told to try again. */
    void deduct(Order order) throws InterruptedException;

    /** Sets the stock before a race. A strategy that does not keep it on the shelf overrides this and the next. */
    default void restock(Shelf shelf, int units) {
        shelf.set(units);
    }

    /** Reads the stock after a race. */
    default int unitsLeft(Shelf shelf) {
        return shelf.get();
    }
}

package dev.latchkey.lab.race.strategy;

/**
 * A product's stock as a plain Redis string, and the three steps that every lock is there to protect.
 *
 * @param locks the same as {@code stock}, unless the lock has servers of its own
 */
public record Inventory(Product product, Clients stock, Clients locks) {
    /** Connects at once, so that no order does so while it holds a lock. */
    public Inventory {
        stock.redis();
    }

    /** GET, check, SET. */
    void sellOne(Order order) {
        int units = get();
        order.note(Step.Kind.READ, units);
        if (units > 0) {
            set(units - 1);
            order.note(Step.Kind.WROTE, units - 1);
        }
    }

    /** Sells one unit under a lock that the caller has taken, and then releases that lock. */
    void sellOneThen(Runnable release, Order order) {
        try {
            sellOne(order);
        } finally {
            order.note(Step.Kind.RELEASING);
            release.run();
        }
    }

    int get() {
        return Integer.parseInt(stock.redis().get(product.stockKey()));
    }

    void set(int units) {
        stock.redis().set(product.stockKey(), Integer.toString(units));
    }
}

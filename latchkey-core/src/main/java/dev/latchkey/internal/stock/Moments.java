package dev.latchkey.internal.stock;

import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.StockLevel;

/** Reads that Redis answers in one call, and that therefore show a sale at one moment. A longer page does not. */
public final class Moments {
    private Moments() {}

    /** Some levels, and the last event that they reflect. */
    public record Levels(String lastEventId, Page<StockLevel> page) {}

    /** Returns as many events as one call carries, from the cursor on, inclusive. */
    public static Page<SaleEvent> events(Sale sale, String cursor) {
        return listings(sale).eventsStep(Events.position(cursor), "+", SaleCalls.STEP);
    }

    /** Returns as many levels as one call carries. */
    public static Levels levels(Sale sale, String cursor) {
        Listings.Levels levels = listings(sale).levelsStep(cursor, SaleCalls.STEP);
        return new Levels(levels.lastEventId(), levels.page());
    }

    private static Listings listings(Sale sale) {
        if (!(sale instanceof RedisSale stored)) {
            throw new IllegalArgumentException("Pass a sale that came from Latchkey.sale(name).");
        }
        return new Listings(stored.calls);
    }
}

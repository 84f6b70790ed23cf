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
        return RedisSale.of(sale).listings.eventsStep(Events.position(cursor), "+", SaleCalls.STEP);
    }

    /** Returns as many levels as one call carries. */
    public static Levels levels(Sale sale, String cursor) {
        return RedisSale.of(sale).listings.levelsStep(cursor, SaleCalls.STEP);
    }
}

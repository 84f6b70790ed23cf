package dev.latchkey.internal.stock;

import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.StockLevel;

/** Reads that Redis answers in one call, and that therefore show a sale at one moment. A longer page does not. */
public final class Moments {
    private Moments() {}

    /** Some levels, and the last event that they reflect. */
    public record Levels(String lastEventId, Page<StockLevel> page) {}

    /**
     * A sale's status, rules and counts.
     *
     * @param backlog whether the units held may include holds that have expired, so that neither they nor the units
     *     available may be shown
     */
    public record Overview(SaleInfo info, boolean backlog) {}

    /** As {@link Sale#info}, without waiting for expired holds to be returned. */
    public static Overview overview(Sale sale) {
        Controls.Snapshot snapshot = new Controls(RedisSale.of(sale).calls).snapshot();
        return new Overview(snapshot.info(), snapshot.backlog());
    }

    /** Returns as many events as one call carries, from the cursor on, inclusive. */
    public static Page<SaleEvent> events(Sale sale, String cursor) {
        return RedisSale.of(sale).listings.eventsStep(Events.position(cursor), "+", SaleCalls.STEP);
    }

    /** Returns two events at most, from the cursor on, inclusive. The replicas may lack them, so nothing may act on them. */
    public static Page<SaleEvent> peek(Sale sale, String cursor) {
        return RedisSale.of(sale).listings.peekEvents(Events.position(cursor), 2);
    }

    /** Returns as many levels as one call carries. */
    public static Levels levels(Sale sale, String cursor) {
        return RedisSale.of(sale).listings.levelsStep(cursor, SaleCalls.STEP);
    }
}

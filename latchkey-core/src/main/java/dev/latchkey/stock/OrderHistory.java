package dev.latchkey.stock;

import java.util.List;
import java.util.Optional;

/**
 * An order and what has happened to it, as of one moment.
 *
 * @param order its present state
 * @param events its events, oldest first, with each {@link SaleEvent.HoldsExtended} that moved its deadline
 * @param gap why its earliest events are missing; empty if they are all here
 */
public record OrderHistory(OrderRecord order, List<SaleEvent> events, Optional<Gap> gap) {
    /** Why a history does not begin with the placing of its order. */
    public enum Gap {
        /** The {@linkplain SaleRules#withRetention retention} has removed the earlier events. */
        TRIMMED,
        /** Redis has lost the earlier events. If a recovery has brought the order back, that is the first one here. */
        LOST,
        /** The order has more than {@link StockLimits#HISTORY} events, and these are the newest. */
        TOO_LONG
    }

    /** Copies the list. */
    public OrderHistory {
        events = List.copyOf(events);
    }
}

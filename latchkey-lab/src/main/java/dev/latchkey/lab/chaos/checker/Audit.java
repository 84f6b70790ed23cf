package dev.latchkey.lab.chaos.checker;

import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.StockLevel;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The sale at the end of a round, with the clients gone and no hold left.
 *
 * @param loaded the units that each SKU began with
 * @param placed an order's id for each event that brought it into being
 * @param ledger null in a run without one
 */
public record Audit(
        Map<String, Long> loaded,
        List<StockLevel> levels,
        List<Entry> orders,
        List<String> placed,
        @Nullable Ledger ledger) {
    /** An order as the sale or the ledger lists it. */
    public record Entry(String id, OrderState state, List<OrderLine> lines) {}

    /** The rows of the ledger's tables. */
    public record Ledger(List<StockLevel> levels, List<Entry> orders) {}
}

package dev.latchkey.lab.chaos.check;

import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.StockLevel;
import java.util.List;
import java.util.Map;

/**
 * The sale at the end of a run, with the clients gone and no hold left.
 *
 * @param loaded the units that each SKU began with
 * @param placed an order's id for each event that says it was bought or reserved
 */
public record Audit(Map<String, Long> loaded, List<StockLevel> levels, List<Entry> orders, List<String> placed) {
    /** An order as the sale lists it. */
    public record Entry(String id, OrderState state, List<OrderLine> lines) {}
}

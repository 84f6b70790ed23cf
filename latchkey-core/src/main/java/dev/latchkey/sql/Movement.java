package dev.latchkey.sql;

import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.StockLevel;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** What some events do to one SKU's level. */
record Movement(long total, long held, long sold) {
    static final Movement NONE = new Movement(0, 0, 0);

    /** Sums the events' movements by SKU. A load is none: it makes a level. */
    static Map<String, Movement> of(List<SaleEvent> events) {
        Map<String, Movement> movements = new TreeMap<>();
        for (SaleEvent event : events) {
            if (event instanceof SaleEvent.Adjusted adjusted) {
                movements.merge(adjusted.sku(), new Movement(adjusted.delta(), 0, 0), Movement::plus);
            } else if (event instanceof SaleEvent.TotalRestored restored) {
                movements.merge(restored.sku(), new Movement(restored.delta(), 0, 0), Movement::plus);
            } else if (event instanceof SaleEvent.OrderEvent change) {
                int held = direction(change, OrderState.HELD);
                int sold = direction(change, OrderState.SOLD);
                for (OrderLine line : change.order().lines()) {
                    movements.merge(
                            line.sku(),
                            new Movement(0, held * line.quantity(), sold * line.quantity()),
                            Movement::plus);
                }
            }
        }
        movements.values().removeIf(NONE::equals);
        return movements;
    }

    private static int direction(SaleEvent.OrderEvent change, OrderState state) {
        return (change.to() == state ? 1 : 0) - (change.from().equals(Optional.of(state)) ? 1 : 0);
    }

    long available() {
        return total - held - sold;
    }

    StockLevel applyTo(StockLevel level) {
        return new StockLevel(
                level.sku(),
                level.total() + total,
                level.available() + available(),
                level.held() + held,
                level.sold() + sold);
    }

    private Movement plus(Movement other) {
        return new Movement(total + other.total, held + other.held, sold + other.sold);
    }
}

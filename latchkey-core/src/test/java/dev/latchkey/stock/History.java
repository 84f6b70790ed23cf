package dev.latchkey.stock;

import static dev.latchkey.stock.OrderState.CANCELLED;
import static dev.latchkey.stock.OrderState.HELD;
import static dev.latchkey.stock.OrderState.SOLD;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a sale's events add up to. It fails on a step that no order may take, and on a level that is ever negative. */
final class History {
    private final Map<String, StockLevel> levels = new HashMap<>();
    private final Map<String, OrderState> states = new HashMap<>();

    History(List<SaleEvent> events) {
        events.forEach(this::apply);
    }

    List<StockLevel> levels() {
        return List.copyOf(levels.values());
    }

    Map<String, OrderState> states() {
        return states;
    }

    private void apply(SaleEvent event) {
        if (event instanceof SaleEvent.Loaded loaded) {
            assertThat(levels.put(loaded.sku(), new StockLevel(loaded.sku(), 0, 0, 0, 0)))
                    .isNull();
            add(loaded.sku(), loaded.total(), 0, 0);
        } else if (event instanceof SaleEvent.Adjusted adjusted) {
            add(adjusted.sku(), adjusted.delta(), 0, 0);
        } else if (event instanceof SaleEvent.CancelledEarly early) {
            assertThat(states.put(early.orderId(), CANCELLED)).isNull();
        } else if (event instanceof SaleEvent.OrderEvent change) {
            assertThat(states.put(change.order().id(), change.to()))
                    .as("the state before %s", change)
                    .isEqualTo(change.from().orElse(null));
            for (OrderLine line : change.order().lines()) {
                add(line.sku(), 0, line.quantity() * flow(change, HELD), line.quantity() * flow(change, SOLD));
            }
        }
    }

    private static int flow(SaleEvent.OrderEvent change, OrderState state) {
        return (change.to() == state ? 1 : 0) - (change.from().equals(Optional.of(state)) ? 1 : 0);
    }

    private void add(String sku, long total, long held, long sold) {
        StockLevel old = levels.get(sku);
        long available = old.available() + total - held - sold;
        assertThat(available).as("available units of %s", sku).isNotNegative();
        levels.put(sku, new StockLevel(sku, old.total() + total, available, old.held() + held, old.sold() + sold));
    }
}

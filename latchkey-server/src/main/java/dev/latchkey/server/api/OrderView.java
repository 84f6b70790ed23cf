package dev.latchkey.server.api;

import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.OrderState;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** An order as it is now. */
@Schema(name = "Order")
public record OrderView(
        String id,
        OrderState state,

        @Schema(description = "Absent if a cancel came before the order.")
        Optional<String> buyer,

        List<OrderLine> lines,

        @Schema(description = "Present while the order is held.")
        Optional<Instant> expiresAt) {

    /** Flattens the engine's record. */
    public static OrderView of(OrderRecord record) {
        return new OrderView(
                record.id(),
                record.state(),
                record.order().map(Order::buyer),
                record.order().map(Order::lines).orElse(List.of()),
                record.expiresAt());
    }

    static OrderView of(Order order, OrderState state, Optional<Instant> expiresAt) {
        return new OrderView(order.id(), state, Optional.of(order.buyer()), order.lines(), expiresAt);
    }
}

package dev.latchkey.server.api;

import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleStatus;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One event. Its type says which of the optional fields it has. */
@Schema(name = "Event")
record EventView(
        String id,
        Instant time,
        @Schema(example = "BOUGHT") String type,

        @Schema(description = "The order as the event left it.") @Nullable
        OrderView order,

        @Schema(description = "The order's state before it was RESTORED, if Redis had it.") @Nullable
        OrderState from,

        @Nullable StockChange stock,
        Requests.@Nullable Rules rules,
        @Nullable SaleStatus status,

        @Schema(description = "How far HOLDS_EXTENDED moved the deadline of every held order.") @Nullable
        Long extendedMillis) {

    private static final Pattern BETWEEN_WORDS = Pattern.compile("(?<=[a-z])(?=[A-Z])");

    record StockChange(String sku, long delta, @Nullable String adjustmentId) {}

    static EventView of(SaleEvent event) {
        String type = BETWEEN_WORDS
                .matcher(event.getClass().getSimpleName())
                .replaceAll("_")
                .toUpperCase(Locale.ROOT);
        SaleStatus status = event instanceof SaleEvent.StatusChanged changed ? changed.status() : null;
        OrderState from =
                event instanceof SaleEvent.Restored restored ? restored.from().orElse(null) : null;
        Long extended =
                event instanceof SaleEvent.HoldsExtended holds ? holds.by().toMillis() : null;
        return new EventView(
                event.id(), event.time(), type, orderOf(event), from, stockOf(event), rulesOf(event), status, extended);
    }

    private static @Nullable OrderView orderOf(SaleEvent event) {
        if (event instanceof SaleEvent.Reserved reserved) {
            return OrderView.of(reserved.order(), reserved.to(), Optional.of(reserved.expiresAt()));
        } else if (event instanceof SaleEvent.Restored restored) {
            return OrderView.of(restored.order(), restored.to(), restored.expiresAt());
        } else if (event instanceof SaleEvent.OrderEvent moved) {
            return OrderView.of(moved.order(), moved.to(), Optional.empty());
        } else if (event instanceof SaleEvent.CancelledEarly early) {
            return new OrderView(early.orderId(), OrderState.CANCELLED, Optional.empty(), List.of(), Optional.empty());
        }
        return null;
    }

    private static @Nullable StockChange stockOf(SaleEvent event) {
        if (event instanceof SaleEvent.Adjusted adjusted) {
            return new StockChange(adjusted.sku(), adjusted.delta(), adjusted.adjustmentId());
        } else if (event instanceof SaleEvent.TotalRestored restored) {
            return new StockChange(restored.sku(), restored.delta(), null);
        }
        return event instanceof SaleEvent.Loaded loaded ? new StockChange(loaded.sku(), loaded.total(), null) : null;
    }

    private static Requests.@Nullable Rules rulesOf(SaleEvent event) {
        if (event instanceof SaleEvent.Created created) {
            return Requests.Rules.of(created.rules());
        }
        return event instanceof SaleEvent.RulesChanged changed ? Requests.Rules.of(changed.rules()) : null;
    }
}

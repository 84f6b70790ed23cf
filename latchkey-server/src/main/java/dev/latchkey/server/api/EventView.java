package dev.latchkey.server.api;

import dev.latchkey.stock.LimitGroup;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleStatus;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One event. Its type says which of the optional fields it has. */
@Schema(name = "Event")
record EventView(
        String id,
        Instant time,
        EventType type,

        @Schema(description = "The order as the event left it.") @Nullable
        EventOrderView order,

        @Schema(description = "The state before: in RESTORED if Redis had the order, in CONFIRMED if it had expired.")
        @Nullable
        OrderState from,

        @Schema(description = "In AMENDED and RESTORED: the lines before, less refunded units.") @Nullable
        List<OrderLine> linesBefore,

        @Nullable RefundedUnits refund,
        @Nullable StockChange stock,
        @Nullable Count recount,
        @Nullable LimitGroup limitGroup,
        Requests.@Nullable Rules rules,
        @Nullable SaleStatus status,

        @Schema(description = "How far HOLDS_EXTENDED moved the deadline of every held order.") @Nullable
        Long extendedMillis) {

    record StockChange(String sku, long delta, @Nullable String adjustmentId) {}

    record RefundedUnits(
            @Schema(description = "Absent if the order was refunded as a whole.") @Nullable
            String id,

            @Schema(description = "The units that came back with this event.")
            List<OrderLine> lines,

            boolean restock) {}

    record Count(
            String id,
            long units,
            Instant asOf,
            @Schema(description = "The SKU's, afterwards.") long shortfall) {}

    static EventView of(SaleEvent event) {
        SaleStatus status = event instanceof SaleEvent.StatusChanged changed ? changed.status() : null;
        LimitGroup group = event instanceof SaleEvent.GroupLimited limited ? limited.group() : null;
        Long extended =
                event instanceof SaleEvent.HoldsExtended holds ? holds.by().toMillis() : null;
        return new EventView(
                event.id(),
                event.time(),
                EventType.of(event),
                EventOrderView.of(event),
                fromOf(event),
                linesBeforeOf(event),
                refundOf(event),
                stockOf(event),
                recountOf(event),
                group,
                rulesOf(event),
                status,
                extended);
    }

    private static @Nullable OrderState fromOf(SaleEvent event) {
        if (event instanceof SaleEvent.Restored restored) {
            return restored.from().orElse(null);
        }
        return event instanceof SaleEvent.Confirmed confirmed && confirmed.late() ? OrderState.EXPIRED : null;
    }

    private static @Nullable List<OrderLine> linesBeforeOf(SaleEvent event) {
        if (event instanceof SaleEvent.Restored restored) {
            return restored.linesBefore();
        }
        return event instanceof SaleEvent.Amended amended ? amended.linesBefore() : null;
    }

    private static @Nullable RefundedUnits refundOf(SaleEvent event) {
        if (event instanceof SaleEvent.LinesRefunded some) {
            return new RefundedUnits(
                    some.refund().id(), some.refund().lines(), some.refund().restock());
        }
        return event instanceof SaleEvent.Refunded rest ? new RefundedUnits(null, rest.lines(), true) : null;
    }

    private static @Nullable Count recountOf(SaleEvent event) {
        return event instanceof SaleEvent.Recounted counted
                ? new Count(counted.recountId(), counted.units(), counted.asOf(), counted.shortfall())
                : null;
    }

    private static @Nullable StockChange stockOf(SaleEvent event) {
        if (event instanceof SaleEvent.Adjusted adjusted) {
            return new StockChange(adjusted.sku(), adjusted.delta(), adjusted.adjustmentId());
        } else if (event instanceof SaleEvent.Recounted counted) {
            return new StockChange(counted.sku(), counted.delta(), null);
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

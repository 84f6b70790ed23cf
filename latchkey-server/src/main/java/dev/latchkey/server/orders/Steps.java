package dev.latchkey.server.orders;

import static java.util.stream.Collectors.joining;

import dev.latchkey.server.cli.Formats;
import dev.latchkey.server.orders.OrderHistoryView.Step;
import dev.latchkey.sql.RecordedOrder;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Refund;
import dev.latchkey.stock.SaleEvent;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Puts an order's events, and what the ledger knows of it, into words. */
final class Steps {
    private Steps() {}

    static Step of(SaleEvent event) {
        return new Step(event.time(), describe(event), stateAfter(event), deadline(event), Optional.of(event.id()));
    }

    static Step first(RecordedOrder recorded) {
        return new Step(
                recorded.createdAt(),
                "First recorded in the ledger",
                Optional.empty(),
                Optional.empty(),
                Optional.empty());
    }

    /** The ledger has the times of the first and the last change only. */
    static List<Step> of(RecordedOrder recorded) {
        boolean changed = recorded.updatedAt().isAfter(recorded.createdAt());
        Step first = first(recorded);
        Step last = new Step(
                recorded.updatedAt(),
                changed ? "Last changed" : first.description(),
                Optional.of(recorded.order().state()),
                Optional.empty(),
                Optional.empty());
        return changed ? List.of(first, last) : List.of(last);
    }

    private static String describe(SaleEvent event) {
        if (event instanceof SaleEvent.Bought bought) {
            return "Bought " + spell(bought.order().lines());
        } else if (event instanceof SaleEvent.Reserved reserved) {
            return "Held " + spell(reserved.order().lines());
        } else if (event instanceof SaleEvent.Amended amended) {
            return "Amended to " + spell(amended.order().lines()) + " (revision " + amended.revision() + ")";
        } else if (event instanceof SaleEvent.Extended) {
            return "Hold extended";
        } else if (event instanceof SaleEvent.HoldsExtended holds) {
            return "Hold extended by " + Formats.number(holds.by().toSeconds()) + " s, the length of a suspension";
        } else if (event instanceof SaleEvent.Confirmed confirmed) {
            return confirmed.late() ? "Confirmed after it had expired" : "Confirmed";
        } else if (event instanceof SaleEvent.Cancelled) {
            return "Cancelled";
        } else if (event instanceof SaleEvent.CancelledEarly) {
            return "Cancelled before any order of this id had been accepted";
        } else if (event instanceof SaleEvent.CancelledLate) {
            return "Cancelled after it had expired, so it can no longer be confirmed";
        } else if (event instanceof SaleEvent.Expired) {
            return "Expired";
        } else if (event instanceof SaleEvent.LinesRefunded some) {
            Refund refund = some.refund();
            return "Refunded " + spell(refund.lines()) + (refund.restock() ? "" : ", not restocked") + " (refund '"
                    + refund.id() + "')";
        } else if (event instanceof SaleEvent.Refunded rest) {
            return "Refunded " + spell(rest.lines());
        } else if (event instanceof SaleEvent.Restored restored) {
            return restored.from()
                            .map(before -> "Corrected by a recovery from "
                                    + before.name().toLowerCase(Locale.ROOT))
                            .orElse("Restored by a recovery")
                    + ", with " + spell(restored.order().lines());
        }
        throw new AssertionError("No order's history has " + event + ".");
    }

    private static Optional<OrderState> stateAfter(SaleEvent event) {
        if (event instanceof SaleEvent.OrderEvent change) {
            return Optional.of(change.to());
        } else if (event instanceof SaleEvent.HoldsExtended) {
            return Optional.of(OrderState.HELD);
        }
        return Optional.of(event instanceof SaleEvent.CancelledLate ? OrderState.EXPIRED : OrderState.CANCELLED);
    }

    private static Optional<Instant> deadline(SaleEvent event) {
        if (event instanceof SaleEvent.Reserved reserved) {
            return Optional.of(reserved.expiresAt());
        } else if (event instanceof SaleEvent.Extended extended) {
            return Optional.of(extended.expiresAt());
        }
        return event instanceof SaleEvent.Restored restored ? restored.expiresAt() : Optional.empty();
    }

    private static String spell(List<OrderLine> lines) {
        return lines.stream().map(line -> line.quantity() + " × " + line.sku()).collect(joining(", "));
    }
}

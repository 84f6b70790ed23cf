package dev.latchkey.server.recovery;

import static dev.latchkey.server.cli.Formats.count;
import static java.util.stream.Collectors.joining;

import dev.latchkey.server.cli.Output;
import dev.latchkey.server.cli.TextTable;
import dev.latchkey.sql.DisplacedOrder;
import dev.latchkey.sql.Recovery;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleStatus;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** What a recovery did or would do, for the command and the service. The components are the fields of the JSON. */
@Schema(name = "Recovery")
public record RecoveryView(
        boolean dryRun,

        @Schema(description = "False if the sale had lost nothing, and was left as it was.")
        boolean needed,

        @Schema(description = "The sale's status afterwards. Absent if Redis does not have it.")
        Optional<SaleStatus> status,

        @Schema(description = "Whether it was open before the loss.")
        boolean wasOpen,

        @Schema(description = "Orders that Redis lacked, or had in a state that gave way.")
        long fromLedger,

        @Schema(description = "Orders that the ledger lacked, or had in a state that gave way.")
        long fromRedis,

        @Schema(description = "Events known to have existed that neither side has. Check the payment records.")
        long missingEvents,

        @Schema(description = "The orders to refund, also those of earlier recoveries.")
        List<Displaced> displaced) {

    /** An accepted order that could not be kept. */
    @Schema(name = "DisplacedOrder")
    public record Displaced(
            String id,
            String buyer,
            List<OrderLine> lines,

            @Schema(description = "What it was when it gave way.")
            OrderState state,

            DisplacedOrder.Cause cause) {}

    /** Adds the sale's present status, from Redis. */
    public static RecoveryView of(Sale sale, Recovery recovery, boolean dryRun) {
        return new RecoveryView(
                dryRun,
                recovery.needed(),
                statusOf(sale),
                recovery.wasOpen(),
                recovery.fromLedger(),
                recovery.fromRedis(),
                recovery.missingEvents(),
                recovery.displaced().stream()
                        .map(each -> new Displaced(
                                each.order().id(),
                                each.order().buyer(),
                                each.order().lines(),
                                each.state(),
                                each.cause()))
                        .toList());
    }

    static Optional<SaleStatus> statusOf(Sale sale) {
        try {
            return Optional.of(sale.overview().info().status());
        } catch (NoSuchSaleException e) {
            return Optional.empty();
        }
    }

    boolean needsAttention() {
        return missingEvents > 0 || !displaced.isEmpty();
    }

    void print(String sale, Output output) {
        String outcome = !needed ? "nothing to recover" : dryRun ? "would be recovered" : "recovered";
        output.line("Sale '" + sale + "': " + outcome + "; it is "
                + status.map(each -> each.name().toLowerCase(Locale.ROOT)).orElse("not in Redis") + ".");
        if (needed) {
            output.line("  From the ledger: " + count(fromLedger, "order") + ". From Redis: "
                    + count(fromRedis, "order") + ".");
        }
        if (needed || missingEvents > 0) {
            output.line("  Known to be missing on both sides: " + count(missingEvents, "event") + "."
                    + (missingEvents > 0 ? " Check your payment records for orders that the sale lacks." : ""));
        }
        if (!displaced.isEmpty()) {
            printDisplaced(output);
        }
    }

    private void printDisplaced(Output output) {
        output.line("  " + count(displaced.size(), "order")
                + (dryRun && needed
                        ? " would have to be refunded:"
                        : " could not be kept. Refund each, and delete it from latchkey_displaced_orders:"));
        TextTable table = new TextTable(output, "ORDER", "BUYER", "WAS", "CAUSE", "ITEMS");
        for (Displaced order : displaced) {
            String items = order.lines.stream()
                    .map(line -> line.quantity() + " x " + line.sku())
                    .collect(joining(", "));
            table.add(order.id, order.buyer, order.state, order.cause, items);
        }
        table.print();
        if (displaced.stream().anyMatch(order -> order.cause == DisplacedOrder.Cause.ID_REUSED)) {
            output.line("  For ID_REUSED, refund only if the order that was kept has a payment of its own.");
        }
    }
}

package dev.latchkey.server.orders;

import dev.latchkey.server.api.OrderView;
import dev.latchkey.server.cli.ErrorReporter;
import dev.latchkey.server.cli.ExitCodes;
import dev.latchkey.server.cli.Formats;
import dev.latchkey.server.cli.Output;
import dev.latchkey.server.cli.Progress;
import dev.latchkey.server.cli.TextTable;
import dev.latchkey.server.recovery.LedgerAtHand;
import dev.latchkey.server.sales.StoreOptions;
import dev.latchkey.server.sales.Stores;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Sale;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code latchkey order}. */
@Command(
        name = "order",
        description = {
            "Shows an order with its lines, and what has happened to it.",
            "If Redis no longer has the order, the ledger answers."
        },
        exitCodeListHeading = ExitCodes.HEADING,
        exitCodeList = {
            "0:The order was shown.",
            "1:The sale has no such order.",
            ExitCodes.BAD_INPUT_HELP,
            ExitCodes.FAILED_HELP,
            "4:The order was not found, and the sale is suspended or lost. See 'latchkey recover'."
        })
public final class OrderCommand implements Callable<Integer> {
    @Option(names = "--sale", required = true, paramLabel = "NAME", description = "The sale.")
    private String sale = "";

    @Parameters(
            paramLabel = "ID",
            description =
                    "The order's id. If no order has it, it is tried without stray spaces. Put -- before one that starts with a dash.")
    private String id = "";

    @Mixin
    private StoreOptions options = new StoreOptions();

    @Mixin
    private Output output = new Output();

    private boolean ledgerFailed;

    @Override
    public Integer call() {
        try (Stores stores = options.connect()) {
            Sale source = stores.latchkey().sale(sale);
            LedgerAtHand ledger = ledgerIfReachable(stores);
            OrderLookup lookup = OrderLookup.pasted(source, ledger.ledger(), id);
            Optional<OrderHistoryView> found;
            try (Progress progress = output.progress("Searching the sale's events")) {
                found = lookup.find();
            } catch (NoSuchSaleException e) {
                throw stores.missing(source);
            }
            if (found.isEmpty()) {
                output.note(lookup.notFound());
                return ledgerFailed ? ExitCodes.FAILED : ExitCodes.NO;
            } else if (output.wantsJson()) {
                output.json(found.get());
            } else {
                print(found.get());
            }
            found.get().notes().forEach(output::note);
            if (found.get().source() == OrderHistoryView.Source.LEDGER) {
                output.note("It was read from " + ledger.describe() + "." + ledger.doubt());
            }
            return ExitCodes.OK;
        }
    }

    private LedgerAtHand ledgerIfReachable(Stores stores) {
        try {
            return stores.ledger();
        } catch (IllegalStateException | DatabaseException e) {
            ledgerFailed = true;
            output.note("Going by Redis alone. " + ErrorReporter.messageOf(e));
            return LedgerAtHand.NONE;
        }
    }

    private void print(OrderHistoryView history) {
        OrderView order = history.order();
        output.line("Order '" + order.id() + "'"
                + order.buyer().map(buyer -> " of buyer '" + buyer + "'").orElse("") + ": " + spell(order.state())
                + order.expiresAt().map(time -> " until " + Formats.time(time)).orElse(""));
        if (!order.lines().isEmpty()) {
            output.line("");
            TextTable lines = new TextTable(output, "SKU", "QUANTITY", "REFUNDED");
            order.lines()
                    .forEach(line -> lines.add(line.sku(), line.quantity(), unitsOf(line.sku(), order.refunded())));
            lines.print();
        }
        if (!history.steps().isEmpty()) {
            output.line("");
            TextTable steps = new TextTable(output, "TIME", "STATE", "EVENT");
            history.steps()
                    .forEach(step -> steps.add(
                            Formats.time(step.time()),
                            step.state().map(OrderCommand::spell).orElse("-"),
                            step.description()
                                    + step.expiresAt()
                                            .map(time -> " until " + Formats.time(time))
                                            .orElse("")));
            steps.print();
        }
    }

    private static long unitsOf(String sku, List<OrderLine> lines) {
        return lines.stream()
                .filter(line -> line.sku().equals(sku))
                .mapToLong(OrderLine::quantity)
                .sum();
    }

    private static String spell(OrderState state) {
        return state.name().toLowerCase(Locale.ROOT);
    }
}

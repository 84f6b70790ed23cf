package dev.latchkey.server.sales;

import dev.latchkey.server.cli.ErrorReporter;
import dev.latchkey.server.cli.ExitCodes;
import dev.latchkey.server.cli.Output;
import dev.latchkey.server.cli.Progress;
import dev.latchkey.server.recovery.LedgerAtHand;
import dev.latchkey.server.recovery.LedgerOption;
import dev.latchkey.server.recovery.LossChecks;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Sale;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code latchkey sales}. */
@Command(
        name = "sales",
        description = {
            "Lists the sales with their status and units, lost and suspended ones first.",
            "Only the ledger can tell of a sale that Redis has lost altogether. Purged sales are left out."
        },
        exitCodeListHeading = ExitCodes.HEADING,
        exitCodeList = {
            "0:The sales were listed, and none needs a recovery.",
            ExitCodes.BAD_INPUT_HELP,
            ExitCodes.FAILED_HELP,
            "4:A sale is suspended or lost. See 'latchkey recover'."
        })
public final class SalesCommand implements Callable<Integer> {
    @Mixin
    private StoreOptions options = new StoreOptions();

    @Mixin
    private Output output = new Output();

    @Override
    public Integer call() {
        try (Stores stores = options.connect()) {
            try {
                return list(stores, stores.ledger());
            } catch (IllegalStateException | DatabaseException e) {
                int code = list(stores, LedgerAtHand.NONE);
                output.note("latchkey: This list is from Redis alone, and lacks any lost sale. "
                        + ErrorReporter.messageOf(e));
                return Math.max(code, ExitCodes.FAILED);
            }
        }
    }

    private int list(Stores stores, LedgerAtHand ledger) {
        List<SaleRow> rows = new ArrayList<>();
        try (Progress progress = output.progress("Reading sales")) {
            for (String name : LedgerOption.salesOfBoth(stores.latchkey(), ledger.sales())) {
                read(stores.latchkey().sale(name), ledger).ifPresent(rows::add);
                progress.advance(1);
            }
        }
        rows.sort(Comparator.comparing(row -> !row.needsRecovery()));
        if (output.wantsJson()) {
            output.jsonArray(rows.iterator());
        } else if (rows.isEmpty()) {
            output.note("There are no sales. 'latchkey import' creates one.");
        } else {
            SaleRow.print(rows, output);
        }
        rows.stream().filter(SaleRow::needsRecovery).forEach(row -> output.note(advice(row, ledger)));
        return rows.stream().anyMatch(SaleRow::needsRecovery) ? ExitCodes.NEEDS_RECOVERY : ExitCodes.OK;
    }

    private static Optional<SaleRow> read(Sale sale, LedgerAtHand ledger) {
        try {
            SaleRow row = SaleRow.read(sale);
            return Optional.of(!row.needsRecovery() && ledger.knowsAsLost(sale) ? row.asLost() : row);
        } catch (NoSuchSaleException e) {
            return ledger.knowsAsLost(sale)
                    ? Optional.of(SaleRow.absent(sale.name()).asLost())
                    : Optional.empty();
        }
    }

    private static String advice(SaleRow row, LedgerAtHand ledger) {
        return row.suspensionReason()
                .map(reason -> LossChecks.suspension(row.name(), reason))
                .orElseGet(() -> Stores.loss(row.name(), row.figures().isPresent(), ledger));
    }
}

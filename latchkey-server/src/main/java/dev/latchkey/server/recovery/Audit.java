package dev.latchkey.server.recovery;

import static dev.latchkey.server.cli.Formats.count;

import dev.latchkey.server.cli.Output;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.sql.LedgerComparison;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.RefusedEvent;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.stock.Reconciliation;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.StockLevel;
import java.util.List;
import java.util.Optional;

/**
 * One sale, checked against its own records and its ledger. The components are the fields of the JSON.
 *
 * @param suspensionReason empty unless the sale is suspended
 * @param records empty if Redis does not have the sale
 * @param ledger empty if no ledger was asked
 */
record Audit(
        String sale,
        boolean consistent,
        Optional<String> suspensionReason,
        Optional<Reconciliation> records,
        Optional<Ledger> ledger) {
    private static final int SHOWN = 20;

    /** The levels are compared only if Redis has the sale and the ledger is not stalled. */
    record Ledger(LedgerStatus status, Optional<LedgerComparison> levels, List<RefusedEvent> firstRefused) {
        boolean consistent() {
            return status.stoppedReason().isEmpty()
                    && status.refused() == 0
                    && levels.map(LedgerComparison::consistent).orElse(true);
        }
    }

    static Audit of(Sale sale, Optional<SqlLedger> ledger) {
        boolean inRedis = ledger.map(each -> each.status(sale).state())
                .map(state -> state != LedgerStatus.State.SALE_MISSING && state != LedgerStatus.State.PURGED)
                .orElse(true);
        Optional<Reconciliation> records = inRedis ? Optional.of(sale.reconcile()) : Optional.empty();
        Optional<Ledger> compared = ledger.map(each -> {
            Optional<LedgerComparison> levels = inRedis ? compare(each, sale) : Optional.empty();
            return new Ledger(each.status(sale), levels, each.refused(sale, SHOWN));
        });
        Optional<String> suspension = inRedis ? sale.overview().info().suspensionReason() : Optional.empty();
        boolean consistent = suspension.isEmpty()
                && records.map(Reconciliation::consistent).orElse(true)
                && compared.map(Ledger::consistent).orElse(true);
        return new Audit(sale.name(), consistent, suspension, records, compared);
    }

    /** A stalled ledger cannot catch up, and its status says why. */
    private static Optional<LedgerComparison> compare(SqlLedger ledger, Sale sale) {
        try {
            return Optional.of(ledger.compare(sale));
        } catch (DatabaseException e) {
            if (ledger.status(sale).state() != LedgerStatus.State.STALLED) {
                throw e;
            }
            return Optional.empty();
        }
    }

    /** Checks what Redis has of a sale that is known to need a recovery. */
    static Audit ofLost(Sale sale) {
        Optional<Audit> own = RecoveryView.statusOf(sale).map(inRedis -> of(sale, Optional.empty()));
        return new Audit(
                sale.name(),
                false,
                own.flatMap(Audit::suspensionReason),
                own.flatMap(Audit::records),
                Optional.empty());
    }

    void print(Output output) {
        output.line("Sale '" + sale + "': " + (consistent ? "consistent" : "NEEDS ATTENTION"));
        suspensionReason.ifPresent(reason -> output.line("  Suspended because " + reason + "."));
        records.ifPresent(checked -> printRecords(output, checked));
        ledger.ifPresentOrElse(checked -> printLedger(output, checked), () -> output.line("  Ledger: not checked."));
        if (suspensionReason.isPresent()
                || ledger.filter(checked -> checked.status.state().isLoss()).isPresent()) {
            output.line("  Bring it back with: " + LossChecks.command(sale));
        }
    }

    private void printRecords(Output output, Reconciliation records) {
        output.line("  Redis: "
                + switch (records.verdict()) {
                    case CONSISTENT -> "the levels agree with " + count(records.orders(), "order") + ".";
                    case DIFFERENT ->
                        "the orders do not add up to the level of "
                                + count(records.differences().size(), "SKU") + ". Pause the sale with: "
                                + LossChecks.command("pause", sale);
                    case INCONCLUSIVE ->
                        "inconclusive: the sale changed too much meanwhile. Run it again, or pause it.";
                });
        records.differences().stream()
                .limit(SHOWN)
                .forEach(each -> output.line("    " + each.stored().sku() + ": stored " + spell(each.stored())
                        + "; by the orders " + spell(each.recomputed())));
    }

    private static void printLedger(Output output, Ledger ledger) {
        LedgerStatus status = ledger.status;
        status.stoppedReason().ifPresent(reason -> output.line("  Ledger: " + reason));
        if (status.state() == LedgerStatus.State.STALLED) {
            output.line("  Ledger: " + count(status.lag(), "event") + " behind. Redis still has them.");
        } else if (status.state() == LedgerStatus.State.PURGED) {
            output.line("  Ledger: the sale has ended and was purged from Redis.");
        }
        ledger.levels.ifPresent(levels -> {
            output.line("  Ledger: "
                    + (levels.consistent()
                            ? "agrees with Redis on " + count(levels.skus(), "SKU") + "."
                            : "differs from Redis on " + levels.differing() + " of " + count(levels.skus(), "SKU")
                                    + "."));
            levels.differences().stream()
                    .limit(SHOWN)
                    .forEach(each -> output.line("    " + each.sku() + ": Redis has "
                            + each.redis().map(Audit::spell).orElse("none") + "; the ledger has "
                            + each.ledger().map(Audit::spell).orElse("none")));
        });
        if (status.refused() > 0) {
            output.line("  Ledger: the database refused " + count(status.refused(), "event")
                    + ". Settle each, and delete it from latchkey_refused_events.");
            ledger.firstRefused.forEach(event -> output.line("    " + event.content() + ": " + event.reason()));
        }
    }

    private static String spell(StockLevel level) {
        return "total " + level.total() + ", held " + level.held() + ", sold " + level.sold()
                + (level.shortfall() > 0 ? ", shortfall " + level.shortfall() : "");
    }
}

package dev.latchkey.server.sales;

import dev.latchkey.server.cli.ExitCodes;
import dev.latchkey.server.cli.Formats;
import dev.latchkey.server.cli.Progress;
import dev.latchkey.server.recovery.LossChecks;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StockLimits;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code latchkey purge}. */
@Command(
        name = "purge",
        description = {
            "Deletes an ended sale from Redis, with its orders and events. The ledger keeps its rows.",
            "It lets the ledger catch up first. It refuses while a hold is live or a consumer group has events left, and,"
                    + " without --no-ledger, if no ledger has the orders."
        },
        exitCodeListHeading = ExitCodes.HEADING,
        exitCodeList = {
            "0:The sale is purged, was already, or would be.",
            "2:A flag was refused, the sale is unknown or has not ended, or something would be lost.",
            ExitCodes.FAILED_HELP,
            ExitCodes.NEEDS_RECOVERY_HELP
        })
public final class PurgeCommand extends ChangeCommand {
    @Option(names = "--dry-run", description = "Show the sale that would be deleted, and change nothing.")
    private boolean dryRun;

    @Option(names = "--discard-holds", description = "Delete live holds too. They can then never be confirmed.")
    private boolean discardHolds;

    @Option(
            names = "--remove-group",
            paramLabel = "GROUP",
            description = "Give up the events that this consumer group has not handled. Repeat it for each group.")
    private List<String> removedGroups = new ArrayList<>();

    @Override
    int change(Sale target, Stores stores) {
        removedGroups.forEach(group -> StockLimits.checkId("A group", group));
        if (!exists(target) && stores.purgedAt(target).isPresent()) {
            return repeat(target);
        }
        SaleInfo info = requireSettled(target, stores);
        stores.requireNothingLost(target);
        Optional<SqlLedger> ledger = stores.ledger().ledgerFor(target);
        if (stores.ledger().hasEarlierNamesake(target)) {
            throw refusal("is not in " + stores.ledger().describe() + ", which has an earlier sale of that name."
                    + " Rename that one in latchkey_sales or, to give up this one's orders, give --no-ledger.");
        } else if (ledger.isEmpty() && info.orders() > 0 && !options.noLedger()) {
            throw refusal("has " + Formats.count(info.orders(), "order") + ", and no ledger at hand has them. Give"
                    + " its ledger with --jdbc. If it has none, keep what you need with 'latchkey export', and give"
                    + " --no-ledger.");
        }
        ledger.ifPresent(own -> record(target, own));
        if (dryRun) {
            return new Change(false, SaleRow.read(target))
                    .report(
                            output,
                            "would be deleted, with " + contents(info) + ", unless a consumer group has events"
                                    + " left. This was a dry run: nothing was changed.");
        }
        removedGroups.forEach(target::removeGroup);
        target.purge();
        return new Change(true, SaleRow.absent(sale))
                .report(
                        output,
                        "is purged from Redis, with " + contents(info) + "."
                                + (ledger.isPresent()
                                        ? " Its rows stay in " + stores.ledger().describe() + "."
                                        : ""));
    }

    private static boolean exists(Sale target) {
        try {
            target.overview();
            return true;
        } catch (NoSuchSaleException e) {
            return false;
        }
    }

    /** Purging again finishes a purge that was cut before it had taken the name off the list. */
    private int repeat(Sale target) {
        if (!dryRun) {
            target.purge();
        }
        return new Change(false, SaleRow.absent(sale))
                .report(
                        output,
                        "was already purged, at "
                                + Formats.time(target.purgedAt().orElseThrow()) + ".");
    }

    /** An ended sale gets no new holds, so what this finds still holds at the purge. */
    private SaleInfo requireSettled(Sale target, Stores stores) {
        if (stores.requireNotSuspended(target).status() != SaleStatus.ENDED) {
            throw refusal("has not ended. End it first with: " + LossChecks.command("end", sale));
        }
        SaleInfo info = target.info();
        if (info.held() > 0 && !discardHolds) {
            throw refusal("has " + Formats.count(info.held(), "unit") + " on hold, which buyers may be paying for. Wait"
                    + " until the holds are confirmed or have expired, or give --discard-holds.");
        }
        return info;
    }

    /** Redis makes a purge wait only for a ledger that has joined the sale, and one that was down may not have. */
    private void record(Sale target, SqlLedger ledger) {
        if (!dryRun) {
            try (Progress progress = output.progress("Letting the ledger catch up")) {
                ledger.catchUp(target);
            }
        }
        if (!ledger.refused(target, 1).isEmpty()) {
            throw refusal("has events that the ledger's database refused. See them with: "
                    + LossChecks.command("reconcile", sale));
        }
    }

    private static String contents(SaleInfo info) {
        return Formats.count(info.orders(), "order")
                + (info.held() > 0 ? " and the holds on " + Formats.count(info.held(), "unit") : "");
    }

    private SaleConflictException refusal(String why) {
        return new SaleConflictException("Nothing was purged. Sale '" + sale + "' " + why);
    }
}

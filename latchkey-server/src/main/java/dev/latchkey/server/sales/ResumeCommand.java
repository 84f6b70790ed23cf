package dev.latchkey.server.sales;

import dev.latchkey.server.cli.ExitCodes;
import dev.latchkey.server.recovery.LedgerAtHand;
import dev.latchkey.server.recovery.LossChecks;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.SaleSuspendedException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code latchkey resume}. */
@Command(
        name = "resume",
        description = {
            "Takes new orders again in a paused sale.",
            "It refuses a sale that is suspended, or of which the ledger has more than Redis: recover that."
        },
        exitCodeListHeading = ExitCodes.HEADING,
        exitCodeList = {
            "0:The sale is open, or was already.",
            "2:A flag was refused, or the sale is unknown or has ended.",
            ExitCodes.FAILED_HELP,
            ExitCodes.NEEDS_RECOVERY_HELP
        })
public final class ResumeCommand extends ChangeCommand {
    @Option(
            names = "--accept-loss",
            description = "End the suspension of a sale that has no ledger. The units of any orders that Redis has lost"
                    + " go on sale again.")
    private boolean acceptLoss;

    @Override
    int change(Sale target, Stores stores) {
        SaleInfo before = stores.require(target);
        if (before.suspensionReason().isPresent()) {
            endSuspension(target, before.suspensionReason().get(), stores.ledger());
        } else {
            stores.requireNothingLost(target);
            target.resumeUnlessSuspended();
        }
        Change change = new Change(before.status() != SaleStatus.OPEN, SaleRow.read(target));
        return change.report(output, outcome(change));
    }

    /** A recovery keeps all that a ledger knows, so with one there is no reason to accept a loss. */
    private void endSuspension(Sale target, String reason, LedgerAtHand ledger) {
        String refusal = "Nothing was changed. " + LossChecks.suspension(sale, reason) + " --resume";
        if (ledger.sales().contains(sale)) {
            throw new SaleSuspendedException(refusal
                    + (acceptLoss
                            ? "\nThere is no need to accept a loss, since " + ledger.describe() + " has the sale."
                                    + ledger.doubt()
                            : ""));
        } else if (!acceptLoss) {
            throw new SaleSuspendedException(
                    refusal + "\nIf it has no ledger, check your payment records for orders that"
                            + " it lacks, and then give --accept-loss. Their units will go on sale again.");
        }
        try {
            target.resume();
        } catch (SaleConflictException e) {
            throw new SaleSuspendedException(String.valueOf(e.getMessage()));
        }
    }

    private static String outcome(Change change) {
        if (change.sale().status() == SaleRow.Status.ENDED) {
            return "is no longer suspended. It had ended, and stays so.";
        }
        return (change.changed() ? "is resumed" : "was not paused")
                + change.sale()
                        .outsideHours()
                        .map(hours -> ", but takes no orders now: it " + hours + ".")
                        .orElse(", and takes orders.");
    }
}

package dev.latchkey.server.sales;

import dev.latchkey.server.cli.ExitCodes;
import dev.latchkey.server.recovery.LossChecks;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleStatus;
import picocli.CommandLine.Command;

/** {@code latchkey pause}. */
@Command(
        name = "pause",
        description = {
            "Stops new orders until the sale is resumed.",
            "Orders that it has can still be confirmed, cancelled and refunded, and holds still expire."
        },
        exitCodeListHeading = ExitCodes.HEADING,
        exitCodeList = {
            "0:The sale is paused, or was already.",
            "2:A flag was refused, or the sale is unknown or has ended.",
            ExitCodes.FAILED_HELP,
            ExitCodes.NEEDS_RECOVERY_HELP
        })
public final class PauseCommand extends ChangeCommand {
    @Override
    int change(Sale target, Stores stores) {
        boolean changes = stores.requireNotSuspended(target).status() != SaleStatus.PAUSED;
        target.pause(); // Also after a pause whose answer was lost, which the replicas may lack.
        return new Change(changes, SaleRow.read(target))
                .report(
                        output,
                        (changes ? "is paused." : "was already paused.") + " To take orders again: "
                                + LossChecks.command("resume", sale));
    }
}

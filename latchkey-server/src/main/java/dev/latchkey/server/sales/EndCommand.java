package dev.latchkey.server.sales;

import dev.latchkey.server.cli.ExitCodes;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleStatus;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code latchkey end}. */
@Command(
        name = "end",
        description = {
            "Stops new orders for good.",
            "This cannot be undone: to stop them for a while, use pause. Orders that the sale has can still be confirmed, cancelled and refunded."
        },
        exitCodeListHeading = ExitCodes.HEADING,
        exitCodeList = {
            "0:The sale has ended, had already, or would.",
            "2:A flag was refused, or the sale is unknown.",
            ExitCodes.FAILED_HELP,
            ExitCodes.NEEDS_RECOVERY_HELP
        })
public final class EndCommand extends ChangeCommand {
    @Option(names = "--dry-run", description = "Show the sale that would end, and change nothing.")
    private boolean dryRun;

    @Override
    int change(Sale target, Stores stores) {
        boolean hadEnded = stores.requireNotSuspended(target).status() == SaleStatus.ENDED;
        if (!dryRun) {
            target.end();
        }
        String outcome = hadEnded
                ? "had already ended."
                : dryRun
                        ? "would end for good. This was a dry run: nothing was changed."
                        : "has ended for good. Its orders can still be confirmed, cancelled and refunded.";
        return new Change(!hadEnded && !dryRun, SaleRow.read(target)).report(output, outcome);
    }
}

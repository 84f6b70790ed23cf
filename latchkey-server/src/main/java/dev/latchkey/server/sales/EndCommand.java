package dev.latchkey.server.sales;

import dev.latchkey.server.cli.ExitCodes;
import dev.latchkey.server.cli.Output;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleStatus;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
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
public final class EndCommand implements Callable<Integer> {
    @Option(names = "--sale", required = true, paramLabel = "NAME", description = "The sale.")
    private String sale = "";

    @Option(names = "--dry-run", description = "Show the sale that would end, and change nothing.")
    private boolean dryRun;

    @Mixin
    private StoreOptions options = new StoreOptions();

    @Mixin
    private Output output = new Output();

    @Override
    public Integer call() {
        try (Stores stores = options.connect()) {
            Sale target = stores.latchkey().sale(sale);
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
}

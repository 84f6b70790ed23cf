package dev.latchkey.server.sales;

import dev.latchkey.server.cli.ExitCodes;
import dev.latchkey.server.cli.Output;
import java.util.List;

/**
 * What a command did to a sale. The components are the fields of the JSON.
 *
 * @param changed false after a repeat or a dry run
 * @param sale as it is afterwards
 */
record Change(boolean changed, SaleRow sale) {
    /** Prints the sale, and then a sentence that goes on from its name. Returns the exit code. */
    int report(Output output, String outcome) {
        if (output.wantsJson()) {
            output.json(this);
        } else if (sale.figures().isPresent()) {
            SaleRow.print(List.of(sale), output);
        }
        output.note("Sale '" + sale.name() + "' " + outcome);
        return sale.needsRecovery() ? ExitCodes.NEEDS_RECOVERY : ExitCodes.OK;
    }
}

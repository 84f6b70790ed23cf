package dev.latchkey.server.recovery;

import dev.latchkey.server.cli.Output;
import dev.latchkey.server.cli.SaleLostException;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleSuspendedException;
import java.util.regex.Pattern;

/** What the commands and the service say about a sale that is lost or suspended. */
public final class Losses {
    private static final Pattern SHELL_WORD = Pattern.compile("\\w[\\w.:/@+-]*");

    private Losses() {}

    /** Returns whether the ledger has events that Redis has lost. */
    public static boolean isLoss(LedgerStatus.State state) {
        return state == LedgerStatus.State.SALE_MISSING || state == LedgerStatus.State.EVENTS_LOST;
    }

    /** Returns the command that recovers a sale, fit to paste into a shell. */
    public static String command(String sale) {
        return "latchkey recover --sale"
                + (SHELL_WORD.matcher(sale).matches() ? " " + sale : "='" + sale.replace("'", "'\\''") + "'");
    }

    /** Returns the refusal to create or load a sale that a ledger, such as "the ledger in /data", knows as lost. */
    public static SaleLostException refusal(String sale, String ledger) {
        return new SaleLostException("Sale '" + sale + "' is lost or suspended in Redis, and " + ledger
                + " has it. Nothing was loaded, since that could put sold units on sale again. Bring it back with: "
                + command(sale));
    }

    /** Refuses to load a suspended sale: its stock would go on sale again if the suspension were simply lifted. */
    public static void requireNotSuspended(Sale sale) {
        sale.info().suspensionReason().ifPresent(reason -> {
            throw new SaleSuspendedException("Nothing was loaded. " + suspension(sale.name(), reason));
        });
    }

    /** Tells the reader of a listing if it comes from a suspended sale, and so may lack orders. */
    public static void noteIfSuspended(Sale sale, Output output) {
        sale.info().suspensionReason().ifPresent(reason -> output.note(suspension(sale.name(), reason)));
    }

    private static String suspension(String sale, String reason) {
        return "Sale '" + sale + "' is suspended because " + reason + ". Bring it back with: " + command(sale);
    }
}

package dev.latchkey.server.recovery;

import dev.latchkey.server.cli.Output;
import dev.latchkey.server.cli.SaleLostException;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleSuspendedException;
import java.util.regex.Pattern;

/** Keeps stock from being loaded into a sale that is lost or suspended, and tells the user how to recover it. */
public final class LossChecks {
    private static final Pattern SHELL_WORD = Pattern.compile("\\w[\\w.:/@+-]*");

    private LossChecks() {}

    /** Returns the command that recovers a sale, fit to paste into a shell. */
    public static String command(String sale) {
        return command("recover", sale);
    }

    /** Returns any command on a sale, fit to paste into a shell. */
    public static String command(String verb, String sale) {
        return "latchkey " + verb + " --sale"
                + (SHELL_WORD.matcher(sale).matches() ? " " + sale : "='" + sale.replace("'", "'\\''") + "'");
    }

    /**
     * Refuses to create or load a sale that the ledger knows as lost. This reads the ledger's status, which suspends a
     * sale that has lost events.
     *
     * @param ledgerName for the message, such as "the ledger in /data"
     */
    public static void requireNotLost(Sale sale, SqlLedger ledger, String ledgerName) {
        try {
            LedgerStatus.State state = ledger.status(sale).state();
            if (state.isLoss()) {
                throw refusal(sale.name(), ledgerName);
            } else if (state == LedgerStatus.State.PURGED) {
                requireKnownPurge(sale, ledger, ledgerName);
            }
        } catch (NoSuchSaleException unknownToBoth) {
            // The sale is new.
        }
    }

    static SaleLostException refusal(String sale, String ledger) {
        return new SaleLostException("Sale '" + sale + "' is lost or suspended in Redis, and " + ledger
                + " has it. Nothing was loaded, since that could put sold units on sale again. Bring it back with: "
                + command(sale));
    }

    /** Refuses a sale that the ledger takes for purged, unless Redis remembers the purge. */
    private static void requireKnownPurge(Sale sale, SqlLedger ledger, String ledgerName) {
        if (ledger.purgedAt(sale).isEmpty()) {
            throw new SaleLostException(
                    "Sale '" + sale.name() + "' had ended, and " + ledgerName + " has it. Redis has lost"
                            + " it, or purged it long ago. Nothing was loaded, since that could put sold units on sale again."
                            + " Choose another name, or bring it back with: " + command("rebuild", sale.name()));
        }
    }

    /** Refuses to load a suspended sale: its stock would go on sale again if the suspension were simply lifted. */
    public static void requireNotSuspended(Sale sale) {
        sale.overview().info().suspensionReason().ifPresent(reason -> {
            throw new SaleSuspendedException("Nothing was loaded. " + suspension(sale.name(), reason));
        });
    }

    /** Tells the reader of a listing if it comes from a suspended sale, and so may lack orders. */
    public static void noteIfSuspended(Sale sale, Output output) {
        sale.overview().info().suspensionReason().ifPresent(reason -> output.note(suspension(sale.name(), reason)));
    }

    /** Says why a sale is suspended, and ends with the command that recovers it. */
    public static String suspension(String sale, String reason) {
        return "Sale '" + sale + "' is suspended because " + reason + ". Bring it back with: " + command(sale);
    }
}

package dev.latchkey.server.api;

import dev.latchkey.server.http.Problem.Code;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.stock.Sale;
import java.util.Optional;

/** The service's ledger, if it has one. */
public final class Ledger {
    private final Optional<SqlLedger> ledger;

    Ledger(Optional<SqlLedger> ledger) {
        this.ledger = ledger;
    }

    /** Returns how the ledger stands with a sale, or ends the call if there is no ledger. */
    public LedgerStatus status(Sale sale) {
        return ledger.orElseThrow(() -> Code.NO_LEDGER
                        .because("This instance was started with --no-ledger.")
                        .raise())
                .status(sale);
    }
}

package dev.latchkey.server.api;

import dev.latchkey.server.http.Problem.Code;
import dev.latchkey.server.recovery.LossChecks;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Sale;
import java.util.Optional;

/** The service's ledger, if it has one. */
public final class OptionalLedger {
    private final Optional<SqlLedger> ledger;

    OptionalLedger(Optional<SqlLedger> ledger) {
        this.ledger = ledger;
    }

    /** Returns the ledger, or ends the call if there is none. */
    public SqlLedger required() {
        return ledger.orElseThrow(() -> Code.NO_LEDGER
                .because("This instance was started with --no-ledger.")
                .raise());
    }

    /** Ends the call if the ledger knows the sale as lost, or cannot be asked. */
    void requireNotLost(Sale sale) {
        try {
            Optional<LedgerStatus.State> state =
                    ledger.map(own -> own.status(sale).state());
            if (state.filter(LedgerStatus.State::isLoss).isPresent()) {
                throw LossChecks.refusal(sale.name(), "the ledger");
            } else if (state.equals(Optional.of(LedgerStatus.State.PURGED))) {
                LossChecks.requireKnownPurge(sale, "the ledger");
            }
        } catch (NoSuchSaleException unknownToBoth) {
            // The sale is new.
        }
    }
}

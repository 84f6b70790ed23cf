package dev.latchkey.server.api;

import dev.latchkey.server.http.Problem.Code;
import dev.latchkey.server.recovery.LossChecks;
import dev.latchkey.sql.SqlLedger;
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

    /** Ends the call if the ledger knows the sale as lost, or cannot be asked. Otherwise lets it record a reused name. */
    void prepareForLoading(Sale sale) {
        ledger.ifPresent(own -> {
            LossChecks.requireNotLost(sale, own, "the ledger");
            own.setAsidePurged(sale);
        });
    }
}

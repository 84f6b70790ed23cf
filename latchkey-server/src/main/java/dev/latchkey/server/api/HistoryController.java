package dev.latchkey.server.api;

import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.latchkey.Latchkey;
import dev.latchkey.server.http.LongRunning;
import dev.latchkey.server.recovery.RecoveryView;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.stock.Reconciliation;
import dev.latchkey.stock.Sale;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The checks of a sale's records, and its recovery. */
@RestController
@Tag(name = "History")
@RequestMapping(path = "/v1/sales/{sale}", produces = APPLICATION_JSON_VALUE)
final class HistoryController {
    private final Latchkey latchkey;
    private final OptionalLedger ledger;

    HistoryController(Latchkey latchkey, OptionalLedger ledger) {
        this.latchkey = latchkey;
        this.ledger = ledger;
    }

    @Operation(summary = "Checks the levels against the orders, while the sale goes on. It repairs nothing.")
    @LongRunning
    @GetMapping("/reconciliation")
    Reconciliation reconcile(@PathVariable String sale) {
        return latchkey.sale(sale).reconcile();
    }

    @Operation(summary = "Reads how far the SQL ledger is behind, or why it has stopped.")
    @GetMapping("/ledger")
    LedgerStatus getLedger(@PathVariable String sale) {
        return ledger.required().status(latchkey.sale(sale));
    }

    @Operation(summary = "Shows what a recovery would do, and changes nothing.")
    @LongRunning
    @GetMapping("/recovery")
    RecoveryView previewRecovery(@PathVariable String sale) {
        Sale target = latchkey.sale(sale);
        return RecoveryView.of(target, ledger.required().previewRecovery(target), true);
    }

    @Operation(summary = "Brings a lost or suspended sale back, paused, to all that Redis and the ledger know.")
    @LongRunning
    @PostMapping("/recover")
    RecoveryView recoverSale(@PathVariable String sale) {
        Sale target = latchkey.sale(sale);
        return RecoveryView.of(target, ledger.required().recover(target), false);
    }
}

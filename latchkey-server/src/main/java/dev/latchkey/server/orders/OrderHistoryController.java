package dev.latchkey.server.orders;

import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.latchkey.Latchkey;
import dev.latchkey.server.http.LongRunning;
import dev.latchkey.sql.SqlLedger;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.Optional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** An order's history. It is for the admin alone, since the search can take Redis seconds in all. */
@RestController
@Tag(name = "Orders")
public final class OrderHistoryController {
    private final Latchkey latchkey;
    private final Optional<SqlLedger> ledger;

    OrderHistoryController(Latchkey latchkey, Optional<SqlLedger> ledger) {
        this.latchkey = latchkey;
        this.ledger = ledger;
    }

    @Operation(summary = "Tells what has happened to an order. If Redis no longer has it, the ledger answers.")
    @LongRunning
    @GetMapping(path = "/v1/sales/{sale}/orders/{orderId}/history", produces = APPLICATION_JSON_VALUE)
    OrderHistoryView getOrderHistory(@PathVariable String sale, @PathVariable String orderId) {
        return OrderLookup.exact(latchkey.sale(sale), ledger, orderId).require();
    }
}

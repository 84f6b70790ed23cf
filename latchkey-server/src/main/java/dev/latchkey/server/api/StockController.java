package dev.latchkey.server.api;

import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.latchkey.Latchkey;
import dev.latchkey.server.http.OpenTo;
import dev.latchkey.server.http.Role;
import dev.latchkey.stock.LoadResult;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.StockLevel;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Loading, adjusting and reading a sale's levels. */
@RestController
@Tag(name = "Stock")
@RequestMapping(path = "/v1/sales/{sale}", produces = APPLICATION_JSON_VALUE)
final class StockController {
    private final Latchkey latchkey;
    private final RefusalCounter refusals;

    StockController(Latchkey latchkey, RefusalCounter refusals) {
        this.latchkey = latchkey;
        this.refusals = refusals;
    }

    @Operation(summary = "Lists levels, sorted by SKU. The cursor may be any text to start from.")
    @OpenTo(Role.SHOP)
    @GetMapping("/stock")
    Page<StockLevel> listStock(
            @PathVariable String sale,
            @RequestParam(defaultValue = Page.FIRST) String cursor,
            @RequestParam(defaultValue = Paging.DEFAULT_LIMIT) int limit) {
        return latchkey.sale(sale).levels(cursor, Paging.checked(limit));
    }

    @Operation(summary = "Reads one SKU's level.")
    @OpenTo(Role.SHOP)
    @GetMapping("/stock/{sku}")
    StockLevel getStock(@PathVariable String sale, @PathVariable String sku) {
        return latchkey.sale(sale).stock(sku);
    }

    @Operation(summary = "Adds SKUs. One that exists is never reset.")
    @PostMapping(path = "/stock", consumes = APPLICATION_JSON_VALUE)
    LoadResult loadStock(@PathVariable String sale, @RequestBody Requests.NewStock body) {
        return latchkey.sale(sale).load(body.stock());
    }

    @Operation(summary = "Restocks or writes off, once per id.")
    @PutMapping(path = "/adjustments/{adjustmentId}", consumes = APPLICATION_JSON_VALUE)
    Outcome adjustStock(
            @PathVariable String sale, @PathVariable String adjustmentId, @RequestBody Requests.Adjustment body) {
        return refusals.requireAccepted(sale, latchkey.sale(sale).adjust(adjustmentId, body.sku(), body.delta()));
    }
}

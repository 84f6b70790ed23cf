package dev.latchkey.server.api;

import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.latchkey.Latchkey;
import dev.latchkey.server.http.LongRunning;
import dev.latchkey.server.http.OpenTo;
import dev.latchkey.server.http.Role;
import dev.latchkey.server.recovery.LossChecks;
import dev.latchkey.stock.LoadResult;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.StockLimits;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Creating, pausing, ending and deleting sales. */
@RestController
@Tag(name = "Sales")
@RequestMapping(path = "/v1/sales", produces = APPLICATION_JSON_VALUE)
final class SaleController {
    private final Latchkey latchkey;
    private final RefusalCounter refusals;
    private final OptionalLedger ledger;

    record CreatedSale(SaleView sale, LoadResult stock) {}

    SaleController(Latchkey latchkey, RefusalCounter refusals, OptionalLedger ledger) {
        this.latchkey = latchkey;
        this.refusals = refusals;
        this.ledger = ledger;
    }

    @Operation(summary = "Lists the names of the sales, sorted.")
    @OpenTo(Role.READER)
    @GetMapping
    Page<String> listSales(
            @RequestParam(defaultValue = Page.FIRST) String cursor,
            @RequestParam(defaultValue = Paging.DEFAULT_LIMIT) int limit) {
        int size = Paging.checked(limit);
        return Paging.byName(latchkey.sales(), name -> name, cursor, size);
    }

    @Operation(
            summary =
                    "Creates a sale and loads it, unless it is lost or suspended. The same call again changes nothing.")
    @PutMapping(path = "/{sale}", consumes = APPLICATION_JSON_VALUE)
    CreatedSale createSale(@PathVariable String sale, @RequestBody Requests.NewSale body) {
        SaleRules rules = body.rules() == null ? SaleRules.none() : body.rules().toRules();
        Map<String, Long> stock = body.stock() == null ? Map.of() : body.stock();
        // The load checks these too, but by then the sale would exist.
        stock.forEach(StockLimits::checkTotal);
        ledger.prepareForLoading(latchkey.sale(sale));
        Sale created = latchkey.createSale(sale, rules);
        LossChecks.requireNotSuspended(created);
        LoadResult loaded = created.load(stock);
        return new CreatedSale(SaleView.afterChange(created), loaded);
    }

    @Operation(summary = "Reads a sale's status, rules and sums.")
    @OpenTo({Role.SHOP, Role.READER})
    @GetMapping("/{sale}")
    SaleView getSale(@PathVariable String sale) {
        return SaleView.of(latchkey.sale(sale));
    }

    @Operation(summary = "Replaces the rules, for new orders. The retention stays unless the body names it.")
    @PutMapping(path = "/{sale}/rules", consumes = APPLICATION_JSON_VALUE)
    SaleView replaceRules(@PathVariable String sale, @RequestBody Requests.Rules body) {
        Sale target = latchkey.sale(sale);
        SaleRules rules = body.toRules();
        if (body.retentionSeconds() == null) {
            rules = target.overview()
                    .info()
                    .rules()
                    .retention()
                    .map(rules::withRetention)
                    .orElse(rules);
        }
        target.updateRules(rules);
        return SaleView.afterChange(target);
    }

    @Operation(summary = "Stops new orders until the sale is resumed.")
    @PostMapping("/{sale}/pause")
    SaleView pauseSale(@PathVariable String sale) {
        latchkey.sale(sale).pause();
        return SaleView.afterChange(latchkey.sale(sale));
    }

    @Operation(summary = "Takes new orders again. On a suspended sale it accepts the loss, unless a ledger knows more.")
    @PostMapping("/{sale}/resume")
    SaleView resumeSale(@PathVariable String sale) {
        latchkey.sale(sale).resume();
        return SaleView.afterChange(latchkey.sale(sale));
    }

    @Operation(summary = "Stops new orders for good.")
    @PostMapping("/{sale}/end")
    SaleView endSale(@PathVariable String sale) {
        latchkey.sale(sale).end();
        return SaleView.afterChange(latchkey.sale(sale));
    }

    @Operation(summary = "Deletes an ended sale from Redis, once its events have been handled.")
    @LongRunning
    @DeleteMapping("/{sale}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void purgeSale(@PathVariable String sale) {
        latchkey.sale(sale).purge();
        refusals.forget(sale);
    }
}

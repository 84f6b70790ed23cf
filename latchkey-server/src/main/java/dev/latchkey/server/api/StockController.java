package dev.latchkey.server.api;

import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.latchkey.Latchkey;
import dev.latchkey.server.http.LongRunning;
import dev.latchkey.server.http.OpenTo;
import dev.latchkey.server.http.Role;
import dev.latchkey.stock.LoadResult;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.StockLevel;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.propertyeditors.StringArrayPropertyEditor;
import org.springframework.web.bind.WebDataBinder;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.InitBinder;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.WebRequest;

/** Loading, adjusting, recounting and reading a sale's levels. */
@RestController
@Tag(name = "Stock")
@RequestMapping(path = "/v1/sales/{sale}", produces = APPLICATION_JSON_VALUE)
final class StockController {
    private final Latchkey latchkey;
    private final RefusalCounter refusals;

    record SoldOutCount(long count) {}

    StockController(Latchkey latchkey, RefusalCounter refusals) {
        this.latchkey = latchkey;
        this.refusals = refusals;
    }

    /** Spring would split a lone value at its commas, and a SKU may have some. */
    @InitBinder("sku")
    @SuppressWarnings("NullAway") // The editor documents null as "do not split".
    void keepSkusWhole(WebDataBinder binder) {
        binder.registerCustomEditor(String[].class, new StringArrayPropertyEditor(null, false, false));
    }

    @Operation(summary = "Lists levels, sorted by SKU; or reads those of the SKUs that are named, at one moment.")
    @OpenTo({Role.SHOP, Role.READER})
    @GetMapping("/stock")
    Page<StockLevel> listStock(
            @PathVariable String sale,
            @Parameter(description = "Up to 1,000 times, with no cursor or limit. Unknown SKUs are left out.")
                    @RequestParam(required = false)
                    String @Nullable [] sku,
            @Parameter(description = "A page's next, or any text to start from.")
                    @RequestParam(defaultValue = Page.FIRST)
                    String cursor,
            @RequestParam(defaultValue = Paging.DEFAULT_LIMIT) int limit,
            WebRequest request) {
        if (sku == null) {
            return latchkey.sale(sale).levels(cursor, Paging.checked(limit));
        } else if (request.getParameter("cursor") != null || request.getParameter("limit") != null) {
            throw new IllegalArgumentException(
                    "The SKUs that 'sku' names come on one page. Leave out 'cursor' and 'limit'.");
        }
        return new Page<>(List.copyOf(latchkey.sale(sale).stock(List.of(sku)).values()), Optional.empty());
    }

    @Operation(summary = "Lists the levels that have no unit available, sorted by SKU.")
    @OpenTo({Role.SHOP, Role.READER})
    @GetMapping("/sold-out")
    Page<StockLevel> listSoldOut(
            @PathVariable String sale,
            @RequestParam(defaultValue = Page.FIRST) String cursor,
            @RequestParam(defaultValue = Paging.DEFAULT_LIMIT) int limit) {
        return latchkey.sale(sale).soldOut(cursor, Paging.checked(limit));
    }

    @Operation(summary = "Counts the SKUs that have no unit available.")
    @OpenTo({Role.SHOP, Role.READER})
    @GetMapping("/sold-out/count")
    SoldOutCount countSoldOut(@PathVariable String sale) {
        return new SoldOutCount(latchkey.sale(sale).soldOutCount());
    }

    @Operation(summary = "Reads one SKU's level.")
    @OpenTo({Role.SHOP, Role.READER})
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

    @Operation(summary = "Corrects levels to a count, allowing for trade since. If it is cut off, repeat it.")
    @LongRunning
    @PutMapping(path = "/recounts/{recountId}", consumes = APPLICATION_JSON_VALUE)
    RecountView recountStock(
            @PathVariable String sale, @PathVariable String recountId, @RequestBody Requests.Recount body) {
        return RecountView.of(latchkey.sale(sale).recount(recountId, body.units(), body.time()));
    }

    @Operation(summary = "Shows what a recount would do, and changes nothing.")
    @LongRunning
    @PostMapping(path = "/recounts/{recountId}/preview", consumes = APPLICATION_JSON_VALUE)
    RecountView previewRecount(
            @PathVariable String sale, @PathVariable String recountId, @RequestBody Requests.Recount body) {
        return RecountView.of(latchkey.sale(sale).previewRecount(recountId, body.units(), body.time()));
    }
}

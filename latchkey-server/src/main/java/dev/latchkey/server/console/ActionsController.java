package dev.latchkey.server.console;

import static io.swagger.v3.oas.annotations.media.Schema.RequiredMode.REQUIRED;
import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.latchkey.Latchkey;
import dev.latchkey.server.api.SaleView;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Sale;
import io.swagger.v3.oas.annotations.media.Schema;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/**
 * What the page can change. Another site's page cannot: it has no token to send, and a service that needs none refuses it in
 * {@code SameOriginFilter}.
 */
@RestController
@RequestMapping(path = "/console", produces = APPLICATION_JSON_VALUE)
final class ActionsController {
    private final Latchkey latchkey;

    /** The page makes up the id, and sends the same one until it has an answer. */
    record Restock(
            @Schema(requiredMode = REQUIRED) String id,
            @Schema(requiredMode = REQUIRED) String sku,
            @Schema(requiredMode = REQUIRED) long units) {}

    ActionsController(Latchkey latchkey) {
        this.latchkey = latchkey;
    }

    @PostMapping("/pause")
    SaleView pause(@RequestParam String sale) {
        Sale target = latchkey.sale(sale);
        target.pause();
        return SaleView.afterChange(target);
    }

    /** The sale may have been suspended since the operator saw it paused, and a click must not accept that loss. */
    @PostMapping("/resume")
    SaleView resume(@RequestParam String sale) {
        Sale target = latchkey.sale(sale);
        target.resumeUnlessSuspended();
        return SaleView.afterChange(target);
    }

    @PostMapping(path = "/restock", consumes = APPLICATION_JSON_VALUE)
    Outcome restock(@RequestBody Restock body, @RequestParam String sale) {
        if (body.units() < 1) {
            throw new IllegalArgumentException("A restock adds 1 unit or more, not " + body.units() + ".");
        }
        return latchkey.sale(sale).adjust(body.id(), body.sku(), body.units());
    }
}

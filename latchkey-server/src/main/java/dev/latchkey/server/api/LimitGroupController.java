package dev.latchkey.server.api;

import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.latchkey.Latchkey;
import dev.latchkey.server.http.OpenTo;
import dev.latchkey.server.http.Role;
import dev.latchkey.stock.LimitGroup;
import dev.latchkey.stock.Page;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Setting, removing and listing a sale's limits on several SKUs together. */
@RestController
@Tag(name = "Limit groups")
@RequestMapping(path = "/v1/sales/{sale}/limit-groups", produces = APPLICATION_JSON_VALUE)
final class LimitGroupController {
    private final Latchkey latchkey;

    LimitGroupController(Latchkey latchkey) {
        this.latchkey = latchkey;
    }

    @Operation(summary = "Limits a buyer across some SKUs, earlier orders included. Replaces any group of this name.")
    @PutMapping(path = "/{name}", consumes = APPLICATION_JSON_VALUE)
    LimitGroup setLimitGroup(
            @PathVariable String sale, @PathVariable String name, @RequestBody Requests.NewLimitGroup body) {
        LimitGroup group = body.toGroup(name);
        latchkey.sale(sale).limitGroup(name, group.unitsPerBuyer(), group.skus());
        return group;
    }

    @Operation(summary = "Removes a limit group, if there is one of this name.")
    @DeleteMapping("/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void removeLimitGroup(@PathVariable String sale, @PathVariable String name) {
        latchkey.sale(sale).limitGroup(name, 1, List.of());
    }

    @Operation(summary = "Lists the limit groups, sorted by name.")
    @OpenTo(Role.READER)
    @GetMapping
    Page<LimitGroup> listLimitGroups(
            @PathVariable String sale,
            @RequestParam(defaultValue = Page.FIRST) String cursor,
            @RequestParam(defaultValue = Paging.DEFAULT_LIMIT) int limit) {
        int size = Paging.checked(limit);
        return Paging.byName(latchkey.sale(sale).limitGroups(), LimitGroup::name, cursor, size);
    }
}

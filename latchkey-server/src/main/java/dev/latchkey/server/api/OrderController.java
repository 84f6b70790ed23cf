package dev.latchkey.server.api;

import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.latchkey.Latchkey;
import dev.latchkey.server.http.OpenTo;
import dev.latchkey.server.http.OrderGatherer;
import dev.latchkey.server.http.Problem.Code;
import dev.latchkey.server.http.Role;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Placing, changing, settling and reading orders. */
@RestController
@Tag(name = "Orders")
@RequestMapping(path = "/v1/sales/{sale}", produces = APPLICATION_JSON_VALUE)
final class OrderController {
    private final Latchkey latchkey;
    private final RefusalCounter refusals;
    private final OrderGatherer gatherer;

    OrderController(Latchkey latchkey, RefusalCounter refusals, OrderGatherer gatherer) {
        this.latchkey = latchkey;
        this.refusals = refusals;
        this.gatherer = gatherer;
    }

    @Operation(summary = "Buys or holds. The same order again changes nothing.")
    @OpenTo(Role.SHOP)
    @PutMapping(path = "/orders/{orderId}", consumes = APPLICATION_JSON_VALUE)
    CompletableFuture<Outcome> placeOrder(
            @PathVariable String sale, @PathVariable String orderId, @RequestBody Requests.NewOrder body) {
        Sale target = latchkey.sale(sale);
        Order order = body.toOrder(orderId);
        Long hold = body.holdSeconds();
        return send(
                sale,
                () -> hold == null ? target.buyAsync(order) : target.reserveAsync(order, Duration.ofSeconds(hold)));
    }

    @Operation(summary = "Replaces a held order's lines, whole or not at all. An older revision changes nothing.")
    @OpenTo(Role.SHOP)
    @PostMapping(path = "/orders/{orderId}/amend", consumes = APPLICATION_JSON_VALUE)
    CompletableFuture<Outcome> amendOrder(
            @PathVariable String sale, @PathVariable String orderId, @RequestBody Requests.Amendment body) {
        return send(
                sale,
                () -> latchkey.sale(sale).amendAsync(orderId, body.revision(), Requests.Line.toLines(body.lines())));
    }

    @Operation(summary = "Moves a held order's deadline to this long from now, unless it is later already.")
    @OpenTo(Role.SHOP)
    @PostMapping(path = "/orders/{orderId}/extend", consumes = APPLICATION_JSON_VALUE)
    CompletableFuture<Outcome> extendHold(
            @PathVariable String sale, @PathVariable String orderId, @RequestBody Requests.Extension body) {
        return send(sale, () -> latchkey.sale(sale).extendAsync(orderId, Duration.ofSeconds(body.holdSeconds())));
    }

    @Operation(summary = "Sells a held order.")
    @OpenTo(Role.SHOP)
    @PostMapping("/orders/{orderId}/confirm")
    CompletableFuture<Outcome> confirmOrder(@PathVariable String sale, @PathVariable String orderId) {
        return send(sale, () -> latchkey.sale(sale).confirmAsync(orderId));
    }

    @Operation(summary = "Sells a held order, or an expired one whose units and allowance are still there.")
    @OpenTo(Role.SHOP)
    @PostMapping("/orders/{orderId}/confirm-if-available")
    CompletableFuture<Outcome> confirmOrderIfAvailable(@PathVariable String sale, @PathVariable String orderId) {
        return send(sale, () -> latchkey.sale(sale).confirmIfAvailableAsync(orderId));
    }

    @Operation(summary = "Returns a held order's units, or bars an id that has not arrived.")
    @OpenTo(Role.SHOP)
    @PostMapping("/orders/{orderId}/cancel")
    CompletableFuture<Outcome> cancelOrder(@PathVariable String sale, @PathVariable String orderId) {
        return send(sale, () -> latchkey.sale(sale).cancelAsync(orderId));
    }

    @Operation(summary = "Returns all the units that a sold order has left.")
    @OpenTo(Role.SHOP)
    @PostMapping("/orders/{orderId}/refund")
    CompletableFuture<Outcome> refundOrder(@PathVariable String sale, @PathVariable String orderId) {
        return send(sale, () -> latchkey.sale(sale).refundAsync(orderId));
    }

    /** It has a path of its own, so that a request whose body is lost can never refund the whole order. */
    @Operation(summary = "Takes back some units of a sold order, once per id.")
    @OpenTo(Role.SHOP)
    @PutMapping(path = "/refunds/{refundId}", consumes = APPLICATION_JSON_VALUE)
    CompletableFuture<Outcome> refundLines(
            @PathVariable String sale, @PathVariable String refundId, @RequestBody Requests.NewRefund body) {
        return send(sale, () -> latchkey.sale(sale).refundAsync(body.toRefund(refundId)));
    }

    @Operation(summary = "Reads an order.")
    @OpenTo({Role.SHOP, Role.READER})
    @GetMapping("/orders/{orderId}")
    OrderView getOrder(@PathVariable String sale, @PathVariable String orderId) {
        return latchkey.sale(sale)
                .order(orderId)
                .map(OrderView::of)
                .orElseThrow(() -> Code.NO_SUCH_ORDER
                        .because("The sale has no order of this id. Refused orders are not stored, and a retention"
                                + " removes old ones.")
                        .raise());
    }

    @Operation(summary = "Lists orders, oldest first.")
    @OpenTo(Role.READER)
    @GetMapping("/orders")
    Page<OrderView> listOrders(
            @PathVariable String sale,
            @RequestParam(defaultValue = Page.FIRST) String cursor,
            @RequestParam(defaultValue = Paging.DEFAULT_LIMIT) int limit) {
        return Paging.map(latchkey.sale(sale).orders(cursor, Paging.checked(limit)), OrderView::of);
    }

    @Operation(summary = "Lists the newest orders, newest first, on one page.")
    @OpenTo(Role.READER)
    @GetMapping("/recent-orders")
    Page<OrderView> listRecentOrders(
            @PathVariable String sale, @RequestParam(defaultValue = Paging.DEFAULT_LIMIT) int limit) {
        return Paging.map(
                new Page<>(latchkey.sale(sale).recentOrders(Paging.checked(limit)), Optional.empty()), OrderView::of);
    }

    private CompletableFuture<Outcome> send(String sale, Supplier<CompletableFuture<Outcome>> call) {
        return refusals.requireAccepted(sale, gatherer.start(call));
    }
}

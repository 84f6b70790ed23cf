package dev.latchkey.internal.stock.orders;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.internal.stock.format.SaleCodec;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.Refund;
import dev.latchkey.stock.StockLimits;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/**
 * One order call, checked and encoded as the three values that {@code orders.lua} takes for it. Each verb of that script
 * has a factory here.
 *
 * @param call the name of the method that was called
 * @param action the verb and its details. Many orders in a rush have the same, and the script parses it once
 * @param lines how many lines it has, as far as the client knows, which bounds the size of a batch
 */
@SuppressWarnings("ArrayRecordComponent") // Encoded once and never compared.
public record OrderCommand(String call, String id, byte[] buyer, byte[] action, int lines) {
    private static final byte[] NO_BUYER = {};
    private static final Duration SHORTEST_HOLD = Duration.ofMillis(1);

    public static OrderCommand buy(Order order) {
        Objects.requireNonNull(order, "The order is null.");
        return withCart(order, "buy");
    }

    public static OrderCommand reserve(Order order, Duration hold) {
        Objects.requireNonNull(order, "The order is null.");
        return withCart(order, "reserve", millisOf(hold));
    }

    public static OrderCommand amend(String orderId, long revision, List<OrderLine> lines) {
        StockLimits.checkId("An order's id", orderId);
        Require.between("A revision", revision, 1, Long.MAX_VALUE);
        List<OrderLine> cart = OrderLine.cartOf("an order", lines);
        return new OrderCommand(
                "amend", orderId, NO_BUYER, SaleCodec.ofCart(cart, "amend", Long.toString(revision)), cart.size());
    }

    public static OrderCommand extend(String orderId, Duration hold) {
        return withoutCart(StockLimits.checkId("An order's id", orderId), "extend", millisOf(hold));
    }

    public static OrderCommand confirmIfAvailable(String orderId) {
        return onOrder(orderId, "confirmIfAvailable");
    }

    public static OrderCommand confirm(String orderId) {
        return onOrder(orderId, "confirm");
    }

    public static OrderCommand cancel(String orderId) {
        return onOrder(orderId, "cancel");
    }

    public static OrderCommand refund(String orderId) {
        return onOrder(orderId, "refund");
    }

    public static OrderCommand refund(Refund refund) {
        Objects.requireNonNull(refund, "The refund is null.");
        byte[] action = SaleCodec.ofCart(refund.lines(), "refundLines", refund.id(), refund.restock() ? "1" : "0");
        return new OrderCommand(
                "refund", refund.orderId(), NO_BUYER, action, refund.lines().size());
    }

    public static OrderCommand adjust(String adjustmentId, String sku, long delta) {
        StockLimits.checkId("An adjustment's id", adjustmentId);
        StockLimits.checkId("A SKU", sku);
        if (Require.between("An adjustment", delta, -StockLimits.TOTAL, StockLimits.TOTAL) == 0) {
            throw new IllegalArgumentException("An adjustment must not be zero: restock above it, write off below it.");
        }
        return withoutCart(adjustmentId, "adjust", sku, Long.toString(delta));
    }

    int weight() {
        return SaleScripts.weight(lines, buyer.length + action.length);
    }

    /** Returns whether a late copy could succeed on an order that is expired now, since that may be confirmed yet. */
    boolean outlastsExpiry() {
        return call.equals("confirmIfAvailable") || call.equals("refund");
    }

    private static String millisOf(Duration hold) {
        return Long.toString(
                Require.between("A hold", hold, SHORTEST_HOLD, StockLimits.HOLD).toMillis());
    }

    private static OrderCommand onOrder(String orderId, String verb) {
        return withoutCart(StockLimits.checkId("An order's id", orderId), verb);
    }

    private static OrderCommand withCart(Order order, String... verbAndDetails) {
        return new OrderCommand(
                verbAndDetails[0],
                order.id(),
                order.buyer().getBytes(UTF_8),
                SaleCodec.ofCart(order.lines(), verbAndDetails),
                order.lines().size());
    }

    private static OrderCommand withoutCart(String id, String... verbAndDetails) {
        return new OrderCommand(verbAndDetails[0], id, NO_BUYER, SaleCodec.join(List.of(verbAndDetails)), 1);
    }
}

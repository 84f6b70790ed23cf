package dev.latchkey.examples;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Outcome.Status;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.StockLevel;
import java.time.Duration;
import java.util.Map;

/** Holds a unit, takes the payment and confirms the order, with no lock. */
public final class StockExample {
    static final Order ORDER = Order.of("order-17", "buyer-9", "BOOT-42", 1);

    private StockExample() {}

    public static void main(String[] arguments) {
        try (LocalRedis redis = LocalRedis.start();
                Latchkey latchkey = Latchkey.connect(redis.url())) {
            setUp(latchkey);
            Sale sale = latchkey.sale("winter-drop");
            checkOut(sale, ORDER, new Payments());

            StockLevel boots = sale.stock("BOOT-42");
            System.out.println(boots.sold() + " sold, " + boots.available() + " available");
        }
    }

    /** An operator does this once. At every start, it would refill a sale that Redis has lost. */
    static void setUp(Latchkey latchkey) {
        Sale sale = latchkey.createSale("winter-drop", SaleRules.none().withBuyerLimit(2));
        sale.load(Map.of("BOOT-42", 100L));
    }

    static void checkOut(Sale sale, Order order, Payments payments) {
        if (sale.reserve(order, Duration.ofMinutes(15)).accepted()) {
            payments.chargeOnce(order.id());
        }
        if (payments.isPaid(order.id())) { // Perhaps by an earlier try, whose hold has run out.
            onPaid(sale, order.id(), payments);
        }
    }

    /** Also handles the payment provider's webhook. */
    static void onPaid(Sale sale, String id, Payments payments) {
        Outcome outcome = sale.confirm(id);
        if (outcome.status() == Status.UNKNOWN_ORDER) { // Lost, or past the retention.
            throw new IllegalStateException(id + " may have shipped. Settle its payment by hand.");
        }
        // The cancel bars the id for good. It says WRONG_STATE if the order is sold, or refunded already.
        if (!outcome.accepted() && sale.cancel(id).status() != Status.WRONG_STATE) {
            payments.refundOnce(id);
        }
    }
}

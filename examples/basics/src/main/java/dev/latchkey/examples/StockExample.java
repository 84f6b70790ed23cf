package dev.latchkey.examples;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.StockLevel;
import java.time.Duration;
import java.util.Map;

/** Holds a unit, takes the payment and confirms the order, with no lock. */
public final class StockExample {
    private StockExample() {}

    public static void main(String[] arguments) {
        try (LocalRedis redis = LocalRedis.start();
                Latchkey latchkey = Latchkey.connect(redis.url())) {
            setUp(latchkey);
            checkOut(latchkey, new Payments());

            StockLevel boots = latchkey.sale("winter-drop").stock("BOOT-42");
            System.out.println(boots.sold() + " sold, " + boots.available() + " available");
        }
    }

    /** An operator does this once. At every start, it would refill a sale that Redis has lost. */
    static void setUp(Latchkey latchkey) {
        Sale sale = latchkey.createSale("winter-drop", SaleRules.none().withBuyerLimit(2));
        sale.load(Map.of("BOOT-42", 100L));
    }

    static void checkOut(Latchkey latchkey, Payments payments) {
        Sale sale = latchkey.sale("winter-drop");
        Order order = Order.of("order-17", "buyer-9", "BOOT-42", 1);
        if (sale.reserve(order, Duration.ofMinutes(15)).accepted()) {
            payments.charge(order.id());
            if (!sale.confirm(order.id()).accepted()) {
                payments.refund(order.id());
            }
        }
    }
}

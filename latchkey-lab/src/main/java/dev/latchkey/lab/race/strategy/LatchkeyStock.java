package dev.latchkey.lab.race.strategy;

import dev.latchkey.Latchkey;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import java.util.Map;
import java.util.UUID;

/** Latchkey's stock engine. Redis checks and deducts in one step, so there is no lock and nothing to go stale. */
public final class LatchkeyStock implements Strategy {
    private static final String SKU = "unit";

    private final Latchkey latchkey;
    private final Sale sale;

    public LatchkeyStock(Clients clients, Product product) {
        latchkey = clients.stockServer().latchkey();
        sale = latchkey.sale(product.name());
    }

    @Override
    public void deduct(Order order) {
        String id = UUID.randomUUID().toString();
        order.ordering();
        Outcome outcome = sale.buy(dev.latchkey.stock.Order.of(id, "buyer", SKU, 1));
        switch (outcome.status()) {
            case ACCEPTED -> order.bought();
            case SOLD_OUT -> order.soldOut();
            default -> throw new IllegalStateException("The sale answered " + outcome.status() + ".");
        }
        order.releasing();
    }

    @Override
    public void restock(Shelf shelf, int units) {
        latchkey.createSale(sale.name(), SaleRules.none()).load(Map.of(SKU, (long) units));
    }

    @Override
    public int unitsLeft(Shelf shelf) {
        return Math.toIntExact(sale.stock(SKU).available());
    }
}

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

    public LatchkeyStock(Inventory inventory) {
        latchkey = inventory.stock().latchkey();
        sale = latchkey.sale(inventory.product().name());
    }

    @Override
    public void deduct(Order order) {
        String id = UUID.randomUUID().toString();
        // This order reads nothing, so it is stalled just before the command that writes.
        order.stallIfSetAt(Step.Kind.READ);
        Outcome outcome = sale.buy(dev.latchkey.stock.Order.of(id, "buyer", SKU, 1));
        switch (outcome.status()) {
            case ACCEPTED -> order.note(Step.Kind.BOUGHT);
            case SOLD_OUT -> order.note(Step.Kind.SOLD_OUT);
            default -> throw new IllegalStateException("The sale answered " + outcome.status() + ".");
        }
        order.note(Step.Kind.RELEASING);
    }

    @Override
    public void restock(Inventory inventory, int units) {
        latchkey.createSale(sale.name(), SaleRules.none()).load(Map.of(SKU, (long) units));
    }

    @Override
    public int unitsLeft(Inventory inventory) {
        return Math.toIntExact(sale.stock(SKU).available());
    }
}

package dev.latchkey.upgrade;

import dev.latchkey.Latchkey;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.sql.DataSource;

/** Runs on whichever Latchkey its class loader has, so it may use only what the release already had. */
public final class LatchkeyShop implements Shop {
    private static final Duration HOLD = Duration.ofHours(1);

    private final Latchkey latchkey;
    private final Sale sale;

    public LatchkeyShop(String url) {
        latchkey = Latchkey.builder(url).timeout(Duration.ofSeconds(10)).connect();
        sale = latchkey.sale(SALE);
    }

    @Override
    public void open(long boots) {
        latchkey.createSale(SALE, SaleRules.none().withBuyerLimit(4)).load(Map.of(BOOT, boots));
    }

    @Override
    public void trade() {
        List.of("held", "confirmed", "cancelled").forEach(id -> sale.reserve(Order.of(id, "ann", BOOT, 1), HOLD));
        sale.confirm("confirmed");
        sale.cancel("cancelled");
        buy("refunded", "ann");
        sale.refund("refunded");
        buy("sold", "ann");
        sale.cancel("early");
        sale.adjust("delivery", BOOT, 5);
    }

    @Override
    public String buy(String orderId, String buyer) {
        return sale.buy(Order.of(orderId, buyer, BOOT, 1)).status().name();
    }

    @Override
    public String settle(String method, String orderId) {
        Outcome outcome = switch (method) {
            case "confirm" -> sale.confirm(orderId);
            case "cancel" -> sale.cancel(orderId);
            case "refund" -> sale.refund(orderId);
            default -> throw new IllegalArgumentException(method);
        };
        return outcome.status().name();
    }

    @Override
    public void resume() {
        sale.resume();
    }

    @Override
    public void end() {
        sale.end();
    }

    @Override
    public void purge() {
        sale.purge();
    }

    @Override
    public List<String> describe() {
        return Stream.of(
                        sale.info().rules(),
                        sale.levels(Page.FIRST, 10).items().stream()
                                .map(at -> List.of(at.sku(), at.total(), at.available(), at.held(), at.sold()))
                                .toList(),
                        sale.orders(Page.FIRST, 10_000).items().stream()
                                .map(order -> List.of(order.id(), order.state(), order.order(), order.expiresAt()))
                                .toList(),
                        sale.reconcile().verdict())
                .map(Object::toString)
                .toList();
    }

    @Override
    public void record(DataSource database) {
        SqlSchema.migrate(database);
        SqlLedger.on(database).catchUp(sale);
    }

    @Override
    public Optional<Held> tryLock(String name) {
        return latchkey.lock(name).tryAcquire().map(lease -> new Held(lease.token(), lease::close));
    }

    @Override
    public CompletableFuture<Held> awaitLock(String name, Duration wait) {
        return latchkey.lock(name).acquireAsync(wait).thenApply(lease -> new Held(lease.token(), lease::close));
    }

    @Override
    public void close() {
        latchkey.close();
    }
}

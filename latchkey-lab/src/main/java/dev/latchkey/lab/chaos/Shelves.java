package dev.latchkey.lab.chaos;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.chaos.check.Audit;
import dev.latchkey.lab.chaos.client.Assignment;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.StockLevel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

/** Stocks the sale before a run and reads it back afterwards, on connections that meet no fault. */
final class Shelves {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final int PAGE = 1_000;
    private static final int POLL_MILLIS = 100;

    private Shelves() {}

    static void fill(Servers servers) {
        try (Latchkey latchkey = connect(servers)) {
            latchkey.createSale(Assignment.SALE, SaleRules.none()).load(Assignment.STOCK);
        }
    }

    static Audit audit(Servers servers) throws InterruptedException {
        try (Latchkey latchkey = connect(servers)) {
            Sale sale = latchkey.sale(Assignment.SALE);
            long startNanos = System.nanoTime();
            List<StockLevel> levels = all(sale::levels);
            // A hold that never ends is left for the checker to find.
            while (levels.stream().anyMatch(level -> level.held() != 0)
                    && System.nanoTime() - startNanos < TIMEOUT.toNanos()) {
                Thread.sleep(POLL_MILLIS);
                levels = all(sale::levels);
            }
            List<String> placed = new ArrayList<>();
            for (SaleEvent event : all(sale::events)) {
                if (event instanceof SaleEvent.OrderEvent change
                        && change.from().isEmpty()) {
                    placed.add(change.order().id());
                }
            }
            List<Audit.Entry> orders = all(sale::orders).stream()
                    .map(found -> new Audit.Entry(
                            found.id(),
                            found.state(),
                            found.order().map(Order::lines).orElse(List.of())))
                    .toList();
            return new Audit(Assignment.STOCK, levels, orders, placed);
        }
    }

    private static Latchkey connect(Servers servers) {
        return Latchkey.builder(servers.url()).timeout(TIMEOUT).connect();
    }

    private static <T> List<T> all(BiFunction<String, Integer, Page<T>> listing) {
        List<T> items = new ArrayList<>();
        Optional<String> cursor = Optional.of(Page.FIRST);
        while (cursor.isPresent()) {
            Page<T> page = listing.apply(cursor.get(), PAGE);
            items.addAll(page.items());
            cursor = page.next();
        }
        return items;
    }
}

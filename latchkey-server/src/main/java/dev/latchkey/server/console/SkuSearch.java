package dev.latchkey.server.console;

import dev.latchkey.server.orders.PastedText;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.StockLevel;
import dev.latchkey.stock.StockLimits;
import java.util.List;
import java.util.Optional;

/**
 * A page of the SKUs that start with what someone has typed or pasted.
 *
 * @param prefix that text, without stray spaces unless a SKU really has them
 * @param exact whether the listing, on its first page, has a SKU that is just that text
 */
record SkuSearch(List<StockLevel> items, Optional<String> next, String prefix, boolean exact) {
    private static final int LEVELS = 12;

    /** An operator reads this list through, and searches the other. */
    private static final int SOLD_OUT_LEVELS = 200;

    /** {@code from} is a page's {@code next}, or empty for the first page. */
    static SkuSearch in(Sale sale, String typed, String from, boolean soldOut) {
        List<String> readings = PastedText.readings(typed);
        String prefix = readings.subList(0, readings.size() - 1).stream()
                .filter(reading -> isFirst(reading, list(sale, reading, 1, false)))
                .findFirst()
                .orElse(readings.get(readings.size() - 1));
        Page<StockLevel> page = list(sale, from.isEmpty() ? prefix : from, soldOut ? SOLD_OUT_LEVELS : LEVELS, soldOut);
        return new SkuSearch(
                page.items().stream()
                        .filter(level -> level.sku().startsWith(prefix))
                        .toList(),
                page.next().filter(sku -> sku.startsWith(prefix)),
                prefix,
                isFirst(prefix, from.isEmpty() ? page : list(sale, prefix, 1, soldOut)));
    }

    private static Page<StockLevel> list(Sale sale, String from, int limit, boolean soldOut) {
        if (from.length() > StockLimits.ID_LENGTH) {
            return new Page<>(List.of(), Optional.empty());
        }
        return soldOut ? sale.soldOut(from, limit) : sale.levels(from, limit);
    }

    private static boolean isFirst(String sku, Page<StockLevel> page) {
        return !page.items().isEmpty() && page.items().get(0).sku().equals(sku);
    }
}

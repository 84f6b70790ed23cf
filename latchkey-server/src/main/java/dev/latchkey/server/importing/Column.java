package dev.latchkey.server.importing;

import dev.latchkey.server.spreadsheet.Row;
import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The columns that an import looks for, and the headings by which it knows them. */
@SuppressWarnings("ImmutableEnumChecker") // The sets are unmodifiable.
enum Column {
    SKU(
            "SKU",
            "--sku-column",
            "sku, variant sku, product sku, item sku, seller sku, sku code, sku id, sku number, stock keeping unit,"
                    + " custom label sku, sku编码",
            "item code, item number, item no, product code, stock code, part number, article number, artikelnummer,"
                    + " 货号, 商品编码, 商家编码"),
    QUANTITY(
            "quantity",
            "--quantity-column",
            "stock, quantity, qty, available, on hand, inventory, variant inventory qty, inventory qty,"
                    + " inventory quantity, stock qty, stock quantity, stock level, current stock, available stock,"
                    + " available qty, available quantity, qty available, quantity available, qty on hand,"
                    + " quantity on hand, stock on hand, on hand qty, qty in stock, quantity in stock, units in stock,"
                    + " on hand quantity, stock count, inventory count, inventory level, units available, available units,"
                    + " bestand, lagerbestand, menge, 库存, 库存数量, 数量",
            ""),
    LOCATION("location", "--location", "location, location name, warehouse, store, outlet, lager, 仓库", "");

    private static final Pattern REMARK =
            Pattern.compile("\\((not editable|current|new|required|pcs|pieces|units|each)\\)");

    /** Keeps the question mark, because a column headed "Available?" holds 1 or 0 for yes or no, and not a quantity. */
    private static final Pattern PUNCTUATION = Pattern.compile("[^\\p{L}\\p{N}?]");

    private static final Set<String> OTHER_NUMBERS = Set.of("count", "units", "amount", "total", "value", "price");

    private static final Pattern POSITION = Pattern.compile("[1-9]\\d{0,3}");

    final String noun;
    final String flag;

    private final Set<String> usual;

    /** Less certain headings, used only if the header has none of the usual ones. */
    private final Set<String> lesser;

    Column(String noun, String flag, String usual, String lesser) {
        this.noun = noun;
        this.flag = flag;
        this.usual = Set.of(usual.replace(" ", "").split(",", -1));
        this.lesser = Set.of(lesser.replace(" ", "").split(",", -1));
    }

    /** Returns the indexes of the cells that could be this column's heading. */
    List<Integer> candidates(Row row, Optional<String> chosen) {
        if (chosen.isEmpty()) {
            List<Integer> found = where(row, heading -> isAmong(usual, heading));
            return found.isEmpty() ? where(row, heading -> isAmong(lesser, heading)) : found;
        } else if (isPosition(chosen)) {
            int index = Integer.parseInt(chosen.get()) - 1;
            return row.cell(index).isBlank() ? List.of() : List.of(index);
        }
        List<Integer> exact = where(row, chosen.get().strip()::equalsIgnoreCase);
        return exact.isEmpty() ? where(row, heading -> key(heading).equals(key(chosen.get()))) : exact;
    }

    static boolean isPosition(Optional<String> chosen) {
        return chosen.filter(POSITION.asMatchPredicate()).isPresent();
    }

    /**
     * Returns whether the text is a usual heading for a column of numbers, as opposed to words such as "not stocked".
     */
    static boolean headsNumbers(String text) {
        return isAmong(QUANTITY.usual, text) || isAmong(OTHER_NUMBERS, text);
    }

    private static boolean isAmong(Set<String> headings, String heading) {
        String key = key(heading);
        return !key.isEmpty() && headings.contains(key);
    }

    private static List<Integer> where(Row row, Predicate<String> test) {
        return IntStream.range(0, row.cells().size())
                .filter(index -> test.test(row.cell(index).shown()))
                .boxed()
                .toList();
    }

    private static String key(String heading) {
        String plain = Normalizer.normalize(heading, Normalizer.Form.NFKC).toLowerCase(Locale.ROOT);
        return PUNCTUATION.matcher(REMARK.matcher(plain).replaceAll("")).replaceAll("");
    }
}

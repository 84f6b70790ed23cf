package dev.latchkey.server.importing;

import static java.util.stream.Collectors.joining;

import dev.latchkey.server.spreadsheet.MalformedRowException;
import dev.latchkey.server.spreadsheet.Row;
import dev.latchkey.server.spreadsheet.Table;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** Finds the row that names a SKU and a quantity, and with it a text file's separator or a workbook's sheet. */
final class HeaderSearch {
    private static final int ROWS_SEARCHED = 100;
    private static final int HEADINGS_SHOWN = 60;

    private final ReadingFlags flags;
    private final List<MalformedRowException> malformed = new ArrayList<>();

    /** A row, and the columns of it that could be the two. */
    private record Guess(Table table, Row row, List<Integer> skus, List<Integer> quantities) {
        static final Comparator<Guess> LIKELIER =
                Comparator.comparingInt(Guess::columnsFound).thenComparingInt(guess -> guess.row.filledWidth());

        int columnsFound() {
            return (skus.isEmpty() ? 0 : 1) + (quantities.isEmpty() ? 0 : 1);
        }

        boolean isComplete() {
            return !skus.isEmpty() && !quantities.isEmpty();
        }

        String where() {
            return "Row " + row.number()
                    + table.sheet().map(name -> " of sheet " + Quote.of(name)).orElse("");
        }

        String headings(List<Integer> columns) {
            return columns.stream()
                    .filter(column -> !row.cell(column).isBlank())
                    .limit(HEADINGS_SHOWN)
                    .map(column -> Quote.of(row.cell(column).shown()) + " (" + (column + 1) + ")")
                    .collect(joining(", "));
        }
    }

    HeaderSearch(ReadingFlags flags) {
        this.flags = flags;
    }

    Header find(List<Table> tables) {
        List<Guess> guesses =
                tables.stream().flatMap(table -> bestGuess(table).stream()).toList();
        List<String> sheets = guesses.stream()
                .filter(Guess::isComplete)
                .flatMap(guess -> guess.table.sheet().stream())
                .toList();
        if (sheets.size() > 1) {
            throw new IllegalArgumentException("Several sheets have stock: "
                    + sheets.stream().map(Quote::of).collect(joining(", ")) + ". Choose one with --sheet.");
        }
        Optional<Guess> best = guesses.stream().max(Guess.LIKELIER);
        if (best.filter(Guess::isComplete).isPresent()) {
            return header(best.get());
        } else if (malformed.size() == tables.size()) {
            throw malformed.get(0);
        }
        throw new IllegalArgumentException(best.map(this::whatIsMissing).orElse("The file is empty."));
    }

    private Optional<Guess> bestGuess(Table table) {
        List<Guess> guesses = new ArrayList<>();
        try {
            table.read(row -> {
                if (row.filledWidth() == 0) {
                    return row.number() < StockReader.MAX_ROWS;
                }
                Guess guess = new Guess(
                        table,
                        row,
                        Column.SKU.candidates(row, flags.skuColumn()),
                        Column.QUANTITY.candidates(row, flags.quantityColumn()));
                guesses.add(guess);
                return !guess.isComplete() && guesses.size() < ROWS_SEARCHED;
            });
        } catch (MalformedRowException e) {
            malformed.add(e);
        }
        return guesses.stream().max(Guess.LIKELIER);
    }

    private Header header(Guess guess) {
        int sku = only(Column.SKU, guess, guess.skus);
        int quantity = only(Column.QUANTITY, guess, guess.quantities);
        if (sku == quantity) {
            throw new IllegalArgumentException("Column " + (sku + 1) + " cannot be both the SKU and the quantity."
                    + " Check --sku-column and --quantity-column.");
        }
        boolean isStock = Column.isPosition(flags.skuColumn())
                && Column.isPosition(flags.quantityColumn())
                && Quantities.looksLikeNumber(guess.row.cell(quantity));
        List<Integer> locations = Column.LOCATION.candidates(guess.row, Optional.empty());
        if (flags.location().isPresent() && locations.size() != 1) {
            throw new IllegalArgumentException("--location needs exactly one column headed Location, Warehouse or"
                    + " Store. If each location has a column of its own, name that with --quantity-column.");
        }
        OptionalInt location = locations.size() == 1 ? OptionalInt.of(locations.get(0)) : OptionalInt.empty();
        return new Header(guess.table, guess.row, isStock, sku, quantity, location);
    }

    private static int only(Column column, Guess guess, List<Integer> candidates) {
        if (candidates.size() > 1) {
            throw new IllegalArgumentException(guess.where() + " has several columns that could be the " + column.noun
                    + ": " + guess.headings(candidates) + ". Choose one with " + column.flag + ".");
        }
        return candidates.get(0);
    }

    private String whatIsMissing(Guess guess) {
        List<String> lines = new ArrayList<>();
        if (guess.skus.isEmpty()) {
            lines.add(missing(Column.SKU, flags.skuColumn()));
        }
        if (guess.quantities.isEmpty()) {
            lines.add(missing(Column.QUANTITY, flags.quantityColumn()));
        }
        List<Integer> all = IntStream.range(0, guess.row.cells().size()).boxed().toList();
        lines.add(guess.where() + " has " + guess.headings(all) + ".");
        if (guess.row.filledWidth() == 1 && guess.table.sheet().isEmpty()) {
            lines.add("Columns must be separated by commas, semicolons or tabs.");
        }
        return String.join("\n", lines);
    }

    private static String missing(Column column, Optional<String> chosen) {
        return chosen.map(name -> "There is no column " + Quote.of(name) + ". Check " + column.flag + ".")
                .orElse("No column has a usual heading for the " + column.noun + ". Give its heading or number with "
                        + column.flag + ".");
    }
}

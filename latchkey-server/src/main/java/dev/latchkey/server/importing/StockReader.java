package dev.latchkey.server.importing;

import dev.latchkey.server.cli.Formats;
import dev.latchkey.server.cli.Progress;
import dev.latchkey.server.importing.ReadingFlags.Duplicates;
import dev.latchkey.server.importing.ReadingFlags.Negative;
import dev.latchkey.server.spreadsheet.Cell;
import dev.latchkey.server.spreadsheet.CellText;
import dev.latchkey.server.spreadsheet.Row;
import dev.latchkey.stock.StockLimits;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Reads the rows below a header. Each row that is not empty is loaded, skipped with a {@link Remark}, or has a {@link
 * Flaw} for which the whole file is refused.
 */
final class StockReader {
    static final long MAX_ROWS = 20_000_000;

    private final Header header;
    private final ReadingFlags flags;
    private final RowWidths widths;
    private final Map<String, Stock.Item> items = new LinkedHashMap<>();
    private final RowTally<Remark> remarks = new RowTally<>();
    private final RowTally<Flaw> flaws = new RowTally<>();
    private long rows;
    private long lastFilledRow = Integer.MAX_VALUE;
    private long sum;
    private long sumAtLastTotal;

    StockReader(Header header, ReadingFlags flags) {
        this.header = header;
        this.flags = flags;
        this.widths = new RowWidths(header);
    }

    /** Throws an {@link IllegalArgumentException} that lists every kind of flaw, if there is any. */
    Stock read(Progress progress) {
        header.table().read(row -> {
            if (row.number() > MAX_ROWS || items.size() > StockLimits.SKUS) {
                throw new IllegalArgumentException(
                        "The file has more than 20,000,000 rows or 5,000,000 SKUs. Split it into several sales.");
            } else if (header.liesAbove(row) && row.filledWidth() > 0) {
                rows++;
                progress.advance(1);
                visit(row);
                lastFilledRow = row.number();
            }
            return true;
        });
        if (!flaws.kinds().isEmpty()) {
            throw new IllegalArgumentException(refusal());
        }
        settleNegatives();
        return new Stock(header, rows, items, remarks);
    }

    private void visit(Row row) {
        try {
            widths.check(row);
            take(row, row.cell(header.sku()), row.cell(header.quantity()));
        } catch (Flaw.Found found) {
            if (flags.skipInvalid() && found.flaw.isSkippable()) {
                remarks.add(Remark.INVALID, row.number(), found.detail);
            } else {
                flaws.add(found.flaw, row.number(), found.detail);
            }
        }
    }

    private void take(Row row, Cell skuCell, Cell quantity) throws Flaw.Found {
        if (skuCell.isBlank()) {
            remarks.add(quantity.isBlank() ? Remark.NO_SKU : Remark.QUANTITY_WITHOUT_SKU, row.number(), "");
        } else if (header.isRepeatedBy(row)) {
            remarks.add(Remark.REPEATED_HEADER, row.number(), "");
        } else if (flags.location().isPresent()
                && !location(row)
                        .equalsIgnoreCase(CellText.tidy(flags.location().get()))) {
            remarks.add(Remark.OTHER_LOCATION, row.number(), Quote.of(location(row)));
        } else if (quantity.isBlank()) {
            remarks.add(Remark.BLANK_QUANTITY, row.number(), "");
        } else if (quantity instanceof Cell.Unusable && CellText.labelsTotal(skuCell.shown())) {
            remarks.add(Remark.TOTAL, row.number(), Quote.of(skuCell.shown()));
        } else if (row.number() > lastFilledRow + 1 && Column.headsNumbers(quantity.shown())) {
            throw Flaw.ANOTHER_TABLE.because(Quote.of(skuCell.shown()) + " and " + Quote.of(quantity.shown())
                    + " look like the headings of another table");
        } else {
            OptionalLong units = Quantities.read(quantity, flags.decimal());
            if (units.isEmpty()) {
                remarks.add(Remark.NOT_A_NUMBER, row.number(), Quote.of(quantity.shown()));
            } else if (isTotal(skuCell.shown(), units.getAsLong())) {
                skipTotal(row, skuCell.shown(), units.getAsLong());
            } else {
                sum += units.getAsLong();
                add(row, skuCell, units.getAsLong());
            }
        }
    }

    private String location(Row row) {
        return row.cell(header.location().orElseThrow()).shown();
    }

    private boolean isTotal(String label, long units) {
        return CellText.labelsTotal(label) || (units > 0 && isSumOfRowsAbove(units) && CellText.mayLabelTotal(label));
    }

    private boolean isSumOfRowsAbove(long units) {
        return units == sum || units == sum - sumAtLastTotal;
    }

    /** Skips a row of totals if it adds up. After an earlier flaw the sum is unknown, so it is not checked. */
    private void skipTotal(Row row, String label, long units) throws Flaw.Found {
        if (!isSumOfRowsAbove(units) && flaws.kinds().isEmpty()) {
            throw Flaw.TOTAL.because(Quote.of(label) + " looks like a row of totals, but has " + units
                    + " where the SKUs above add up to " + sum);
        }
        sumAtLastTotal = sum;
        remarks.add(Remark.TOTAL, row.number(), Quote.of(label));
    }

    private void add(Row row, Cell skuCell, long units) throws Flaw.Found {
        String sku = Skus.read(skuCell);
        Stock.Item earlier = items.putIfAbsent(sku, new Stock.Item(units, row.number()));
        if (units < 0 && flags.negative().isEmpty()) {
            flaws.add(Flaw.NEGATIVE, row.number(), "the quantity of " + Quote.of(sku) + " is " + units);
        }
        if (skuCell instanceof Cell.Text text
                && sku.equals(text.shown())
                && !text.text().contains(sku)) {
            remarks.add(Remark.RESPELLED, row.number(), Quote.of(sku));
        }
        if (earlier == null) {
            return;
        } else if (flags.duplicates().isEmpty()) {
            Flaw flaw = header.location().isPresent() && flags.location().isEmpty()
                    ? Flaw.SEVERAL_LOCATIONS
                    : Flaw.DUPLICATE;
            throw flaw.because("the SKU " + Quote.of(sku) + " is in row " + earlier.row() + " too");
        } else if (flags.duplicates().get() == Duplicates.FIRST) {
            remarks.add(Remark.DUPLICATE, row.number(), "");
        } else if (Math.abs(earlier.units() + units) > StockLimits.TOTAL) {
            throw Flaw.INVALID_QUANTITY.because("the rows of " + Quote.of(sku) + " add up beyond 1,000,000,000,000");
        } else {
            items.put(sku, new Stock.Item(earlier.units() + units, earlier.row()));
            remarks.add(Remark.SUMMED, row.number(), "");
        }
    }

    /** Runs after all rows are summed, so that one location's negative quantity is subtracted from the others'. */
    private void settleNegatives() {
        boolean skip = flags.negative().filter(Negative.SKIP::equals).isPresent();
        items.replaceAll((sku, item) -> {
            if (item.units() >= 0) {
                return item;
            }
            remarks.add(skip ? Remark.NEGATIVE : Remark.ZEROED, item.row(), "");
            return skip ? item : new Stock.Item(0, item.row());
        });
        items.values().removeIf(item -> item.units() < 0);
    }

    private String refusal() {
        List<String> lines = new ArrayList<>(List.of("The file was refused, and nothing was imported."));
        flaws.kinds().forEach((flaw, flawed) -> {
            lines.add("");
            flawed.first().forEach(example -> lines.add("Row " + example.row() + ": " + example.detail() + "."));
            if (flawed.count() > flawed.first().size()) {
                lines.add("And " + Formats.count(flawed.count() - flawed.first().size(), "more such row") + ".");
            }
            lines.add(flaw.advice);
        });
        return String.join("\n", lines);
    }
}

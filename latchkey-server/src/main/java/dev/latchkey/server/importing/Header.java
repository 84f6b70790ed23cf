package dev.latchkey.server.importing;

import dev.latchkey.server.spreadsheet.Cell;
import dev.latchkey.server.spreadsheet.Row;
import dev.latchkey.server.spreadsheet.Table;
import java.util.OptionalInt;

/**
 * Where the stock stands in a file.
 *
 * @param row the row of headings; or, in a file without one, the first row of stock
 * @param isStock which of the two that is
 */
record Header(Table table, Row row, boolean isStock, int sku, int quantity, OptionalInt location) {
    boolean liesAbove(Row other) {
        return other.number() > row.number() || (isStock && other.number() == row.number());
    }

    /** Files that were joined, or printed in pages, repeat their headings. */
    boolean isRepeatedBy(Row other) {
        return !isStock
                && other.cell(quantity) instanceof Cell.Text
                && other.cell(quantity).equals(row.cell(quantity))
                && other.cell(sku).shown().equals(row.cell(sku).shown());
    }

    String heading(int column) {
        return isStock ? Integer.toString(column + 1) : row.cell(column).shown();
    }
}

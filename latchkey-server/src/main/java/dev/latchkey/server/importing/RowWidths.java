package dev.latchkey.server.importing;

import dev.latchkey.server.spreadsheet.Row;

/**
 * Finds a CSV row whose cells an unquoted separator has shifted. {@code BOOT,1,200} would otherwise load 1 and not
 * 1,200.
 */
final class RowWidths {
    private final Header header;
    private final int headerWidth;
    private final int headings;
    private int firstWidth;

    RowWidths(Header header) {
        this.header = header;
        this.headerWidth = header.row().cells().size();
        this.headings = header.row().filledWidth();
    }

    /** Empty cells at the end are harmless if all rows have them, or the quantity is last and still there. */
    void check(Row row) throws Flaw.Found {
        int width = row.cells().size();
        if (firstWidth == 0) {
            firstWidth = width;
        }
        if (width <= headerWidth || header.table().sheet().isPresent()) {
            return;
        }
        boolean quantityIsLast = header.quantity() == headings - 1;
        if (row.filledWidth() > headings || (width > firstWidth && !quantityIsLast)) {
            throw Flaw.TOO_WIDE.because(
                    "it has " + width + " cells, and row " + header.row().number() + " has " + headerWidth);
        }
    }
}

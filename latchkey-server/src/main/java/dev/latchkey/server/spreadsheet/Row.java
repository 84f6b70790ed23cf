package dev.latchkey.server.spreadsheet;

import java.util.List;

/** One row, numbered from 1 as a spreadsheet would number it. */
public record Row(long number, List<Cell> cells) {
    /** Returns the cell at this index from 0, which is empty past the row's end. */
    public Cell cell(int index) {
        return index < cells.size() ? cells.get(index) : Cell.Text.EMPTY;
    }

    /** Returns the number of cells up to the last that is not blank. */
    public int filledWidth() {
        int width = cells.size();
        while (width > 0 && cells.get(width - 1).isBlank()) {
            width--;
        }
        return width;
    }
}

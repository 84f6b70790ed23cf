package dev.latchkey.server.cli;

import java.util.ArrayList;
import java.util.List;

/** Prints rows in columns: text to the left, numbers to the right. It holds back a bounded number of rows. */
public final class TextTable {
    private static final int ROWS_HELD_BACK = 10_000;
    private static final int WIDEST_PADDING = 80;

    private final Output output;
    private final int[] widths;
    private final boolean[] numeric;
    private final List<List<String>> rows = new ArrayList<>();

    /** Starts a table with these headings. */
    public TextTable(Output output, String... headings) {
        this.output = output;
        this.widths = new int[headings.length];
        this.numeric = new boolean[headings.length];
        add((Object[]) headings);
    }

    /** Adds a row with one value for each heading. */
    public void add(Object... values) {
        List<String> row = new ArrayList<>();
        for (int i = 0; i < values.length; i++) {
            row.add(Formats.printable(values[i].toString()));
            widths[i] = Math.max(widths[i], Math.min(WIDEST_PADDING, row.get(i).length()));
            numeric[i] |= values[i] instanceof Number;
        }
        rows.add(row);
        if (rows.size() == ROWS_HELD_BACK) {
            print();
        }
    }

    /** Prints the rows that have not been printed yet. */
    public void print() {
        for (List<String> row : rows) {
            List<String> cells = new ArrayList<>();
            for (int i = 0; i < widths.length; i++) {
                String padding = " ".repeat(Math.max(0, widths[i] - row.get(i).length()));
                cells.add(numeric[i] ? padding + row.get(i) : row.get(i) + padding);
            }
            output.write(String.join("  ", cells).stripTrailing() + "\n");
        }
        rows.clear();
    }
}

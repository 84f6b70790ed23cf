package dev.latchkey.server.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Prints rows in columns: text to the left, numbers to the right. It holds back a bounded number of rows. */
public final class TextTable {
    private static final int ROWS_HELD_BACK = 10_000;

    /** Fits the id of a lock's holder. A wider cell sticks out, and leaves its column as it is. */
    private static final int WIDEST_COLUMN = 128;

    private static final Pattern WIDE =
            Pattern.compile("[\\u2e80-\\ua4cf\\uac00-\\ud7a3\\uf900-\\ufaff\\uff01-\\uff60\\x{20000}-\\x{3fffd}]");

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
            int width = width(row.get(i));
            if (width <= WIDEST_COLUMN) {
                widths[i] = Math.max(widths[i], width);
            }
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
                String padding = " ".repeat(Math.max(0, widths[i] - width(row.get(i))));
                cells.add(numeric[i] ? padding + row.get(i) : row.get(i) + padding);
            }
            output.write(String.join("  ", cells).stripTrailing() + "\n");
        }
        rows.clear();
    }

    /** A terminal gives two columns to each Chinese, Japanese or Korean character. */
    private static int width(String text) {
        return text.codePointCount(0, text.length())
                + (int) WIDE.matcher(text).results().count();
    }
}

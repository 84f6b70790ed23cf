package dev.latchkey.lab.race;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** The result for a terminal: one row per strategy, then one line each on why, then the notes. */
final class TextTable {
    private static final String NAME = "%-18s";
    private static final String GAP = "  ";

    private TextTable() {}

    static String of(Plan plan, List<Column> columns) {
        List<String> lines = new ArrayList<>();
        lines.add(row("", columns, Column::heading));
        lines.add(row("strategy", columns, Column::subheading));
        lines.add("-".repeat(lines.get(0).length()));
        plan.recipes().forEach(recipe -> lines.add(row(recipe.toString(), columns, column -> column.textFor(recipe))));
        lines.add("");
        plan.recipes().forEach(recipe -> lines.add(NAME.formatted(recipe) + GAP + recipe.why()));
        lines.add("");
        lines.addAll(plan.notes());
        return String.join(System.lineSeparator(), lines);
    }

    private static String row(String name, List<Column> columns, Function<Column, String> text) {
        StringBuilder row = new StringBuilder(NAME.formatted(name));
        for (Column column : columns) {
            int width = Math.max(column.heading().length(), column.subheading().length());
            row.append(GAP).append(("%" + width + "s").formatted(text.apply(column)));
        }
        return row.toString();
    }
}

package dev.latchkey.lab.race;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** The figures of a race, with one row per strategy. Each column is also a chart of the HTML report. */
record ResultTable(Plan plan, List<Cell> cells) {
    private static final long NEVER = Long.MAX_VALUE;
    private static final String NAME = "%-18s";
    private static final String GAP = "  ";

    private enum Format {
        /** Anything above zero is damage. */
        DAMAGE,
        NUMBER,
        YES_NO
    }

    /** The style is a class of the report's CSS. */
    record Figure(Recipe strategy, long value, String text, String style) {}

    record Column(String title, String heading, String subheading, String note, List<Figure> figures) {
        /** Returns the value of a full bar. */
        long scale() {
            return figures.stream()
                    .mapToLong(Figure::value)
                    .filter(value -> value != NEVER)
                    .reduce(1, Math::max);
        }
    }

    record Row(Recipe strategy, List<Figure> figures) {}

    /** Speed is that of the first scenario, which is calm if that ran. */
    List<Column> columns() {
        List<Column> columns = new ArrayList<>();
        for (Scenario scenario : plan.scenarios()) {
            columns.add(new Column(
                    "Units oversold: " + scenario,
                    "oversold",
                    scenario.toString(),
                    scenario.description(),
                    figures(in(scenario), Cell::oversold, Format.DAMAGE)));
        }
        columns.add(new Column(
                "Locks freed by a non-owner",
                "freed by",
                "non-owner",
                "Locks that a former holder's late release took from the next holder.",
                figures(cells, Cell::freedByNonOwner, Format.DAMAGE)));
        if (plan.scenarios().contains(Scenario.KILLED)) {
            ToLongFunction<Cell> millis = cell -> Objects.requireNonNullElse(cell.resumedAfterMillis(), NEVER);
            columns.add(new Column(
                    "Milliseconds until sales resume",
                    "resumes",
                    "after ms",
                    "From the holder's death to the next sale.",
                    figures(in(Scenario.KILLED), millis, Format.NUMBER)));
        }
        if (plan.scenarios().contains(Scenario.FAILOVER)) {
            columns.add(new Column(
                    "Sales wait for a replica",
                    "waits for",
                    "replica",
                    "Whether the lock was refused while replication was cut, so that sales stopped until a replica was back.",
                    figures(in(Scenario.FAILOVER), cell -> cell.waitedForReplica() ? 1 : 0, Format.YES_NO)));
        }
        Scenario timed = plan.scenarios().get(0);
        columns.add(new Column(
                "Orders per second: " + timed,
                "orders/s",
                timed.toString(),
                "Sales per second, oversold ones included. More is better.",
                figures(in(timed), Cell::ordersPerSecond, Format.NUMBER)));
        columns.add(new Column(
                "p99 in milliseconds: " + timed,
                "p99 ms",
                timed.toString(),
                "A buyer's wait for a yes or a no, retries included. Less is better.",
                figures(in(timed), Cell::p99Millis, Format.NUMBER)));
        return columns;
    }

    List<Row> rows() {
        List<Figure> all =
                columns().stream().flatMap(column -> column.figures().stream()).toList();
        return plan.recipes().stream()
                .map(recipe -> new Row(
                        recipe,
                        all.stream().filter(it -> it.strategy() == recipe).toList()))
                .toList();
    }

    /** Returns a sentence for each cell that did not end as it should. */
    List<String> surprises() {
        return cells.stream().flatMap(cell -> cell.surprise().stream()).toList();
    }

    /** Returns the table for a terminal, then one line on each strategy, then the notes. */
    String text() {
        List<String> lines = new ArrayList<>();
        lines.add(line("", Column::heading));
        lines.add(line("strategy", Column::subheading));
        lines.add("-".repeat(lines.get(0).length()));
        List<Recipe> recipes = plan.recipes();
        recipes.forEach(recipe -> lines.add(line(
                recipe, column -> column.figures().get(recipes.indexOf(recipe)).text())));
        lines.add("");
        recipes.forEach(recipe -> lines.add(NAME.formatted(recipe) + GAP + recipe.why()));
        lines.add("");
        lines.addAll(plan.notes());
        return String.join(System.lineSeparator(), lines);
    }

    private String line(Object name, Function<Column, String> text) {
        StringBuilder line = new StringBuilder(NAME.formatted(name));
        for (Column column : columns()) {
            int width = Math.max(column.heading().length(), column.subheading().length());
            line.append(GAP).append(("%" + width + "s").formatted(text.apply(column)));
        }
        return line.toString();
    }

    private List<Cell> in(Scenario scenario) {
        return cells.stream().filter(cell -> cell.scenario() == scenario).toList();
    }

    /** Adds up each strategy's cells among these. */
    private List<Figure> figures(List<Cell> among, ToLongFunction<Cell> measure, Format format) {
        return plan.recipes().stream()
                .map(recipe -> among.stream()
                        .filter(cell -> cell.strategy() == recipe)
                        .map(measure::applyAsLong)
                        .reduce(Long::sum)
                        .map(sum -> figure(recipe, sum, format))
                        .orElse(new Figure(recipe, 0, "-", "absent")))
                .toList();
    }

    private static Figure figure(Recipe recipe, long value, Format format) {
        if (value == NEVER) {
            return new Figure(recipe, value, "never", "harm");
        }
        return switch (format) {
            case DAMAGE -> new Figure(recipe, value, Long.toString(value), value > 0 ? "harm" : "safe");
            case NUMBER -> new Figure(recipe, value, Long.toString(value), "measure");
            case YES_NO -> new Figure(recipe, value, value > 0 ? "yes" : "no", "measure");
        };
    }
}

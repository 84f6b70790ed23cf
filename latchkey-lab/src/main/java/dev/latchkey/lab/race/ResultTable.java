package dev.latchkey.lab.race;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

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

    List<Column> columns() {
        return Stream.concat(oversoldColumns().stream(), otherColumns().stream())
                .toList();
    }

    List<Column> oversoldColumns() {
        return plan.scenarios().stream()
                .map(scenario -> new Column(
                        "Units oversold: " + scenario,
                        "oversold",
                        scenario.toString(),
                        scenario.description(),
                        figures(in(scenario), Cell::oversold, Format.DAMAGE)))
                .toList();
    }

    /** Speed is that of the first scenario, which is calm if that ran. */
    List<Column> otherColumns() {
        List<Column> columns = new ArrayList<>();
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

    List<Row> rows(List<Column> columns) {
        List<Figure> all =
                columns.stream().flatMap(column -> column.figures().stream()).toList();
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

    /** Says how to read the figures. */
    String legend() {
        boolean gaps = cells.size() < plan.recipes().size() * plan.scenarios().size();
        return "Oversold counts the units that buyers got beyond the stock of %s. Anything above 0 is a failure.%s"
                .formatted(plan.stock(), gaps ? " A dash means not run." : "");
    }

    Optional<StaleWrite> staleWrite() {
        return StaleWrite.worstOf(cells);
    }

    /** Returns the report for a terminal, in the order of the HTML page. */
    String text() {
        List<String> lines = new ArrayList<>(plan.introduction());
        lines.add("");
        plan.scenarios().forEach(scenario -> lines.add(NAME.formatted(scenario) + GAP + scenario.description()));
        lines.addAll(List.of("", legend(), ""));
        String headings = line("", Column::heading);
        lines.addAll(List.of(headings, line("strategy", Column::subheading), "-".repeat(headings.length())));
        List<Recipe> recipes = plan.recipes();
        recipes.forEach(recipe -> lines.add(line(
                recipe, column -> column.figures().get(recipes.indexOf(recipe)).text())));
        staleWrite().ifPresent(write -> {
            lines.addAll(List.of("", write.title() + ". " + write.source()));
            write.steps().forEach(step -> lines.add(GAP + step));
        });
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

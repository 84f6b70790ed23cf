package dev.latchkey.lab.race;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** One figure for each strategy: a column of the table, and a chart of the report. */
record Column(String title, String heading, String subheading, String note, Tone tone, List<Figure> figures) {
    /** Whether anything above zero is damage. */
    enum Tone {
        HARM,
        MEASURE
    }

    record Figure(Recipe strategy, double value, String text) {}

    /** Returns the columns that these cells fill. Speed is that of the first scenario, which is calm if that ran. */
    static List<Column> of(Plan plan, List<Cell> cells) {
        List<Column> columns = new ArrayList<>();
        for (Scenario scenario : plan.scenarios()) {
            columns.add(new Column(
                    "Units oversold: " + scenario,
                    "oversold",
                    scenario.toString(),
                    scenario.description(),
                    Tone.HARM,
                    in(scenario, cells, cell -> figure(cell.strategy(), cell.oversold()))));
        }
        columns.add(new Column(
                "Locks freed by a non-owner",
                "freed by",
                "non-owner",
                "Locks that a former holder's late release took from the next holder.",
                Tone.HARM,
                plan.recipes().stream()
                        .map(recipe -> figure(
                                recipe,
                                cells.stream()
                                        .filter(cell -> cell.strategy() == recipe)
                                        .mapToInt(Cell::freedByNonOwner)
                                        .sum()))
                        .toList()));
        if (plan.scenarios().contains(Scenario.KILLED)) {
            columns.add(new Column(
                    "Milliseconds until sales resume",
                    "resumes",
                    "after ms",
                    "From the holder's death to the next sale.",
                    Tone.MEASURE,
                    in(Scenario.KILLED, cells, Column::resumption)));
        }
        if (plan.scenarios().contains(Scenario.FAILOVER)) {
            columns.add(new Column(
                    "Sales wait for a replica",
                    "waits for",
                    "replica",
                    "Whether the lock was refused while replication was cut, so that sales stopped until a replica was back.",
                    Tone.MEASURE,
                    in(
                            Scenario.FAILOVER,
                            cells,
                            cell -> cell.waitedForReplica()
                                    ? new Figure(cell.strategy(), 1, "yes")
                                    : new Figure(cell.strategy(), 0, "no"))));
        }
        Scenario timed = plan.scenarios().get(0);
        columns.add(new Column(
                "Orders per second: " + timed,
                "orders/s",
                timed.toString(),
                "Sales per second, oversold ones included. More is better.",
                Tone.MEASURE,
                in(timed, cells, cell -> figure(cell.strategy(), cell.ordersPerSecond()))));
        columns.add(new Column(
                "p99 in milliseconds: " + timed,
                "p99 ms",
                timed.toString(),
                "A buyer's wait for a yes or a no, retries included. Less is better.",
                Tone.MEASURE,
                in(timed, cells, cell -> figure(cell.strategy(), cell.p99Millis()))));
        return columns;
    }

    String textFor(Recipe strategy) {
        return figures.stream()
                .filter(figure -> figure.strategy() == strategy)
                .map(Figure::text)
                .findFirst()
                .orElse("-");
    }

    private static List<Figure> in(Scenario scenario, List<Cell> cells, Function<Cell, Figure> figure) {
        return cells.stream()
                .filter(cell -> cell.scenario() == scenario)
                .map(figure)
                .toList();
    }

    private static Figure resumption(Cell cell) {
        Long millis = cell.resumedAfterMillis();
        return millis == null
                ? new Figure(cell.strategy(), Double.POSITIVE_INFINITY, "never")
                : figure(cell.strategy(), millis);
    }

    private static Figure figure(Recipe strategy, long value) {
        return new Figure(strategy, (double) value, Long.toString(value));
    }
}

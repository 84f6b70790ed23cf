package dev.latchkey.lab.race;

import com.github.mustachejava.DefaultMustacheFactory;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The result as one HTML page that loads nothing else. These records are what {@code report.mustache} reads. */
record HtmlReport(ResultTable table) {
    private static final String TEMPLATE = "dev/latchkey/lab/race/report.mustache";

    /** Some of the table's columns. The page has two such tables, since a phone has no room for all in one. */
    record Part(List<ResultTable.Column> columns, List<ResultTable.Row> rows) {}

    record Story(Cell cell, Timeline timeline, boolean open, List<Moment> moments, double endMillis) {}

    record Moment(double millis, boolean byRival, String what) {}

    String html() {
        return new DefaultMustacheFactory()
                .compile(TEMPLATE)
                .execute(new StringWriter(), this)
                .toString();
    }

    Part oversold() {
        return part(table.oversoldColumns());
    }

    Part others() {
        return part(table.otherColumns());
    }

    private Part part(List<ResultTable.Column> columns) {
        return new Part(columns, table.rows(columns));
    }

    /** The most careful strategy's double sale and any refusal come first, and open. */
    List<Story> stories() {
        List<Story> stories = new ArrayList<>();
        table.cells().stream()
                .filter(cell -> cell.timeline().isPresent())
                .sorted(Comparator.comparing((Cell cell) ->
                                !cell.timeline().orElseThrow().stalled().sold())
                        .thenComparing(Cell::strategy, Comparator.reverseOrder()))
                .forEachOrdered(cell -> stories.add(story(cell, stories.isEmpty())));
        stories.sort(Comparator.comparing(story -> !story.open()));
        return stories;
    }

    private static Story story(Cell cell, boolean first) {
        Timeline timeline = cell.timeline().orElseThrow();
        long startMicros = timeline.events().get(0).atMicros();
        List<Moment> moments = timeline.events().stream()
                .map(event -> new Moment(
                        toTenthOfMilli(event.atMicros() - startMicros),
                        event.shop() != timeline.stalled().shop(),
                        event.what()))
                .toList();
        double endMillis = moments.get(moments.size() - 1).millis();
        return new Story(cell, timeline, first || !timeline.stalled().sold(), moments, endMillis);
    }

    private static double toTenthOfMilli(long micros) {
        return Math.rint(micros / 100.0) / 10;
    }
}

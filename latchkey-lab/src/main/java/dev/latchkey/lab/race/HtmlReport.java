package dev.latchkey.lab.race;

import com.github.mustachejava.DefaultMustacheFactory;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** The result as one HTML file that loads nothing else. The records are what {@code report.mustache} reads. */
final class HtmlReport {
    private static final String TEMPLATE = "dev/latchkey/lab/race/report.mustache";
    private static final double MICROS_PER_MILLI = 1_000;

    record Page(
            String summary,
            List<String> notes,
            List<String> surprises,
            List<Column> columns,
            List<Row> rows,
            List<Chart> charts,
            List<Story> stories) {}

    record Row(Recipe strategy, List<Bar> figures, String why) {}

    record Chart(Column column, List<Bar> bars) {}

    record Bar(Recipe strategy, String text, String percent, String style) {}

    record Story(
            Cell cell, Timeline timeline, boolean open, List<Lane> lanes, List<Moment> moments, String endMillis) {}

    record Lane(int shop, boolean rival, String fromPercent, String toPercent, List<Moment> dots) {}

    record Moment(Timeline.Event event, boolean rival, String millis, String percent) {}

    private HtmlReport() {}

    static void write(Path file, Plan plan, List<Cell> cells, List<Column> columns) {
        Page page = new Page(
                plan.summary(),
                plan.notes(),
                cells.stream().flatMap(cell -> cell.surprise().stream()).toList(),
                columns,
                plan.recipes().stream().map(recipe -> row(recipe, columns)).toList(),
                columns.stream().map(column -> new Chart(column, bars(column))).toList(),
                stories(cells));
        StringWriter html = new StringWriter();
        new DefaultMustacheFactory().compile(TEMPLATE).execute(html, page);
        try {
            Files.writeString(file, html.toString());
        } catch (IOException e) {
            throw new RaceException("Cannot write the report (" + e + "). Name another file with --report.", e);
        }
    }

    private static Row row(Recipe recipe, List<Column> columns) {
        List<Bar> figures = columns.stream()
                .map(column -> bars(column).stream()
                        .filter(bar -> bar.strategy() == recipe)
                        .findFirst()
                        .orElse(new Bar(recipe, "-", "0", "measure")))
                .toList();
        return new Row(recipe, figures, recipe.why());
    }

    private static List<Bar> bars(Column column) {
        double most = column.figures().stream()
                .mapToDouble(Column.Figure::value)
                .filter(Double::isFinite)
                .max()
                .orElse(0);
        return column.figures().stream()
                .map(figure ->
                        new Bar(figure.strategy(), figure.text(), percent(figure.value(), most), style(column, figure)))
                .toList();
    }

    private static String style(Column column, Column.Figure figure) {
        if (column.tone() == Column.Tone.HARM) {
            return figure.value() > 0 ? "harm" : "safe";
        }
        return Double.isFinite(figure.value()) ? "measure" : "harm";
    }

    /** The most careful strategy's double sale and any refusal come first, and open. */
    private static List<Story> stories(List<Cell> cells) {
        List<Cell> told = cells.stream()
                .filter(cell -> cell.timeline().isPresent())
                .sorted(Comparator.comparing(Cell::strategy).reversed())
                .sorted(Comparator.comparing(
                        cell -> !cell.timeline().orElseThrow().soldTwice()))
                .toList();
        return IntStream.range(0, told.size())
                .mapToObj(index -> story(told.get(index), index == 0))
                .sorted(Comparator.comparing(story -> !story.open()))
                .toList();
    }

    private static Story story(Cell cell, boolean first) {
        Timeline timeline = cell.timeline().orElseThrow();
        List<Timeline.Event> events = timeline.events();
        long start = events.get(0).atMicros();
        double length = (double) (events.get(events.size() - 1).atMicros() - start);
        List<Moment> moments = events.stream()
                .map(event -> {
                    double offset = (double) (event.atMicros() - start);
                    return new Moment(
                            event,
                            event.shop() != timeline.stalledShop(),
                            decimal(offset / MICROS_PER_MILLI),
                            percent(offset, length));
                })
                .toList();
        List<Lane> lanes =
                List.of(lane(timeline.stalledShop(), false, moments), lane(timeline.rivalShop(), true, moments));
        return new Story(
                cell, timeline, first || !timeline.soldTwice(), lanes, moments, decimal(length / MICROS_PER_MILLI));
    }

    private static Lane lane(int shop, boolean rival, List<Moment> moments) {
        List<Moment> dots =
                moments.stream().filter(moment -> moment.rival() == rival).toList();
        return new Lane(
                shop, rival, dots.get(0).percent(), dots.get(dots.size() - 1).percent(), dots);
    }

    private static String percent(double part, double whole) {
        return decimal(part == 0 ? 0 : Math.min(100, 100 * part / whole));
    }

    private static String decimal(double value) {
        return String.format(Locale.ROOT, "%.1f", value);
    }
}

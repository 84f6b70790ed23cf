package dev.latchkey.lab.bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes a report as Markdown tables whose columns also line up in a terminal. */
public final class MarkdownReport {
    private static final MathContext THREE_DIGITS = new MathContext(3);
    private static final List<String> RESULT_HEADINGS = List.of(
            "contestant",
            "ops/s",
            "range",
            "p50 ms",
            "p99 ms",
            "longest ms",
            "least served",
            "run/op",
            "Redis µs/op",
            "ratio");
    private static final List<String> WRITE_HEADINGS =
            List.of("writes alone", "ops/s", "p50 ms", "p99 ms", "longest ms", "least served");

    private MarkdownReport() {}

    public static String of(Report report) {
        List<String> blocks = new ArrayList<>();
        blocks.add(describe(report.setup(), !report.workloads().isEmpty()));
        for (Report.Comparison workload : report.workloads()) {
            Result first = workload.results().get(0);
            blocks.add("`" + workload.name() + "`: " + workload.description() + ".");
            blocks.add(table(RESULT_HEADINGS, workload.results().stream().map(result -> row(result, first))));
            List<List<String>> writes = workload.results().stream()
                    .flatMap(MarkdownReport::rowOfWrites)
                    .toList();
            if (!writes.isEmpty()) {
                blocks.add(table(WRITE_HEADINGS, writes.stream()));
            }
        }
        for (Report.Series series : report.series()) {
            blocks.add(series.description());
            blocks.add(table(series.headings(), series.rows().stream().map(MarkdownReport::row)));
        }
        return String.join("\n\n", blocks);
    }

    private static String describe(Report.Setup setup, boolean hasRounds) {
        String machine = "%d cores, %s, Java %s, Redis %s."
                .formatted(setup.cores(), setup.system(), setup.java(), setup.redis());
        String rounds = " Warm-up: %s s. Rounds: %d of %s s."
                .formatted(number(setup.warmUpSeconds()), setup.rounds(), number(setup.seconds()));
        return hasRounds ? machine + rounds : machine;
    }

    private static List<String> row(Result result, Result first) {
        Summary rate = Summary.of(result.rates(), Double::doubleValue);
        return List.of(
                result.contestant(),
                number(result.operationsPerSecond()),
                number(rate.least()) + " to " + number(rate.most()),
                number(result.p50Millis()),
                number(result.p99Millis()),
                number(result.longestMillis()),
                percent(result.leastServedShare()),
                String.format(Locale.ROOT, "%.2f", result.commandsRun()),
                number(result.redisMicros()),
                result.equals(first) ? "" : ratio(first, result));
    }

    private static Stream<List<String>> rowOfWrites(Result result) {
        return Stream.ofNullable(result.writes())
                .map(writes -> List.of(
                        result.contestant(),
                        number(writes.operationsPerSecond()),
                        number(writes.p50Millis()),
                        number(writes.p99Millis()),
                        number(writes.longestMillis()),
                        percent(writes.leastServedShare())));
    }

    private static String percent(double share) {
        return Math.round(share * 100) + "%";
    }

    /** A contestant whose name extends the first one's is a variant of it, and is given as a share of its rate. */
    private static String ratio(Result first, Result other) {
        return other.contestant().startsWith(first.contestant() + "-")
                ? Ratio.of(other, first) + " of " + first.contestant()
                : Ratio.of(first, other).toString();
    }

    private static List<String> row(Report.Row row) {
        return Stream.concat(Stream.of(row.label()), row.values().stream().map(MarkdownReport::number))
                .toList();
    }

    public static String number(double value) {
        if (!Double.isFinite(value)) {
            return "n/a";
        }
        return new DecimalFormat("#,##0.####", DecimalFormatSymbols.getInstance(Locale.ROOT))
                .format(BigDecimal.valueOf(value).round(THREE_DIGITS));
    }

    /** The first column is aligned left, and the rest right. */
    public static String table(List<String> headings, Stream<List<String>> body) {
        List<List<String>> rows = new ArrayList<>(body.toList());
        rows.add(0, headings);
        List<String> formats = new ArrayList<>();
        List<String> rule = new ArrayList<>();
        for (int column = 0; column < headings.size(); column++) {
            int width = width(rows, column);
            formats.add("%" + (column == 0 ? -width : width) + "s");
            rule.add("-".repeat(width - 1) + (column == 0 ? "-" : ":"));
        }
        rows.add(1, rule);
        String line = "| " + String.join(" | ", formats) + " |";
        return rows.stream().map(row -> line.formatted(row.toArray())).collect(Collectors.joining("\n"));
    }

    private static int width(List<List<String>> rows, int column) {
        return rows.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow();
    }
}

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
final class MarkdownReport {
    private static final MathContext THREE_DIGITS = new MathContext(3);
    private static final List<String> RESULT_HEADINGS = List.of(
            "contestant", "ops/s", "range", "p50 ms", "p99 ms", "longest ms", "least served", "sent/op", "run/op");
    private static final List<String> TARGET_HEADINGS =
            List.of("workload", "target", "ratio", "at least", "measured", "met");
    private static final List<String> LIMIT_HEADINGS = List.of("figure", "at most", "measured", "met");
    private static final List<String> DELAY_HEADINGS = List.of("figure", "contestant", "ms", "range");

    private MarkdownReport() {}

    static String of(Report report) {
        List<String> blocks = new ArrayList<>();
        blocks.add(describe(report.setup(), !report.workloads().isEmpty()));
        for (Report.Table workload : report.workloads()) {
            blocks.add("`" + workload.name() + "`: " + workload.description() + ".");
            blocks.add(table(
                    RESULT_HEADINGS,
                    1,
                    workload.results().stream().map(MarkdownReport::row).toList()));
        }
        for (Report.Series series : report.series()) {
            blocks.add(series.description());
            blocks.add(table(
                    series.headings(),
                    1,
                    series.rows().stream().map(MarkdownReport::row).toList()));
        }
        if (!report.targets().isEmpty()) {
            blocks.add(table(
                    TARGET_HEADINGS,
                    3,
                    report.targets().stream().map(MarkdownReport::row).toList()));
        }
        if (!report.limits().isEmpty()) {
            blocks.add(table(
                    LIMIT_HEADINGS,
                    1,
                    report.limits().stream().map(MarkdownReport::row).toList()));
        }
        if (!report.delays().isEmpty()) {
            blocks.add(table(
                    DELAY_HEADINGS,
                    2,
                    report.delays().stream().map(MarkdownReport::row).toList()));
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

    private static List<String> row(Result result) {
        return List.of(
                result.contestant(),
                number(result.operationsPerSecond()),
                number(result.slowestRound()) + " to " + number(result.fastestRound()),
                number(result.p50Millis()),
                number(result.p99Millis()),
                number(result.longestMillis()),
                Math.round(result.leastServedShare() * 100) + "%",
                String.format(Locale.ROOT, "%.2f", result.commandsSent()),
                String.format(Locale.ROOT, "%.2f", result.commandsRun()));
    }

    private static List<String> row(Target.Verdict verdict) {
        return List.of(
                "`" + verdict.workload() + "`",
                verdict.stage(),
                verdict.ratio(),
                number(verdict.atLeast()),
                number(verdict.measured()),
                verdict.met() ? "yes" : "no");
    }

    private static List<String> row(Report.Limit limit) {
        return List.of(limit.figure(), number(limit.atMost()), number(limit.measured()), limit.met() ? "yes" : "no");
    }

    private static List<String> row(Report.Delay delay) {
        return List.of(
                delay.figure(),
                delay.contestant(),
                number(delay.medianMillis()),
                number(delay.leastMillis()) + " to " + number(delay.mostMillis()));
    }

    private static List<String> row(Report.Row row) {
        return Stream.concat(Stream.of(row.label()), row.values().stream().map(MarkdownReport::number))
                .toList();
    }

    static String number(double value) {
        if (!Double.isFinite(value)) {
            return "n/a";
        }
        return new DecimalFormat("#,##0.####", DecimalFormatSymbols.getInstance(Locale.ROOT))
                .format(BigDecimal.valueOf(value).round(THREE_DIGITS));
    }

    /** The first {@code textColumns} are aligned left, and the rest right. */
    private static String table(List<String> headings, int textColumns, List<List<String>> body) {
        List<List<String>> rows = new ArrayList<>(body);
        rows.add(0, headings);
        List<String> formats = new ArrayList<>();
        List<String> rule = new ArrayList<>();
        for (int column = 0; column < headings.size(); column++) {
            int width = width(rows, column);
            boolean text = column < textColumns;
            formats.add("%" + (text ? -width : width) + "s");
            rule.add("-".repeat(width - 1) + (text ? "-" : ":"));
        }
        rows.add(1, rule);
        String line = "| " + String.join(" | ", formats) + " |";
        return rows.stream().map(row -> line.formatted(row.toArray())).collect(Collectors.joining("\n"));
    }

    private static int width(List<List<String>> rows, int column) {
        return rows.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow();
    }
}

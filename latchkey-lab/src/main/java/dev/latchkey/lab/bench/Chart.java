package dev.latchkey.lab.bench;

import com.github.mustachejava.DefaultMustacheFactory;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Draws a report's rates as SVG: a panel of bars for each workload, two panels to a row, each on its own scale. */
final class Chart {
    private static final int COLUMNS = 2;
    private static final int PANEL_WIDTH = 440;
    private static final int LONGEST_BAR = 220;
    private static final int LINE_HEIGHT = 20;
    private static final int LINES_AROUND_BARS = 2;

    private Chart() {}

    static String of(Report report) {
        int bars = report.workloads().stream()
                .mapToInt(workload -> workload.results().size())
                .max()
                .orElse(0);
        int panelHeight = (bars + LINES_AROUND_BARS) * LINE_HEIGHT;
        List<Map<String, Object>> panels = new ArrayList<>();
        for (Report.Comparison workload : report.workloads()) {
            int x = panels.size() % COLUMNS * PANEL_WIDTH;
            int y = panels.size() / COLUMNS * panelHeight;
            panels.add(Map.of("x", x, "y", y, "name", workload.name(), "bars", bars(workload.results())));
        }
        int height = (panels.size() + COLUMNS - 1) / COLUMNS * panelHeight;
        return new DefaultMustacheFactory()
                .compile("dev/latchkey/lab/bench/chart.mustache")
                .execute(new StringWriter(), Map.of("width", COLUMNS * PANEL_WIDTH, "height", height, "panels", panels))
                .toString();
    }

    private static List<Map<String, Object>> bars(List<Result> results) {
        double scale = LONGEST_BAR
                / results.stream().mapToDouble(Result::fastestRound).max().orElseThrow();
        List<Map<String, Object>> bars = new ArrayList<>();
        for (Result result : results) {
            bars.add(Map.of(
                    "y", (bars.size() + LINES_AROUND_BARS) * LINE_HEIGHT,
                    "contestant", result.contestant(),
                    "ours", result.contestant().startsWith("latchkey"),
                    "rate", MarkdownReport.number(result.operationsPerSecond()),
                    "median", Math.round(result.operationsPerSecond() * scale),
                    "least", Math.round(result.slowestRound() * scale),
                    "most", Math.round(result.fastestRound() * scale)));
        }
        return bars;
    }
}

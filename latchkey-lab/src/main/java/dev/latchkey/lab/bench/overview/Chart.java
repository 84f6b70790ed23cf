package dev.latchkey.lab.bench.overview;

import com.github.mustachejava.DefaultMustacheFactory;
import dev.latchkey.lab.bench.MarkdownReport;
import dev.latchkey.lab.bench.Ratio;
import dev.latchkey.lab.bench.overview.Headline.Beside;
import dev.latchkey.lab.bench.overview.Headline.Measured;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;

/** Draws each ratio as an SVG bar that starts at 1 on a logarithmic scale, so that half is as long as twice. */
final class Chart {
    private static final double LEAST = 0.25;
    private static final double MOST = 128;
    private static final int PIXELS_PER_DOUBLING = 44;
    private static final int TOP = 62;
    private static final int BAR_HEIGHT = 16;
    private static final int ROW_MARGIN = 8;

    private Chart() {}

    static String of(List<Measured> headlines) {
        List<Map<String, Object>> rows = new ArrayList<>();
        int y = TOP;
        for (Measured measured : headlines) {
            List<Map<String, Object>> bars = new ArrayList<>();
            measured.redisson().ifPresent(peer -> bars.add(bar(bars.size(), peer, verdict(peer.ratio()))));
            measured.fastestOtherPeer().ifPresent(peer -> bars.add(bar(bars.size(), peer, verdict(peer.ratio()))));
            measured.ceiling().ifPresent(ceiling -> bars.add(bar(bars.size(), ceiling, "ceiling")));
            int height = Math.max(1, bars.size()) * BAR_HEIGHT + ROW_MARGIN;
            rows.add(Map.of(
                    "y",
                    y,
                    "height",
                    height,
                    "shaded",
                    rows.size() % 2 == 0,
                    "use",
                    measured.headline().use(),
                    "rate",
                    MarkdownReport.number(measured.rate()),
                    "bars",
                    bars));
            y += height;
        }
        List<Map<String, Object>> ticks = DoubleStream.iterate(LEAST, tick -> tick <= MOST, tick -> 2 * tick)
                .mapToObj(tick -> Map.<String, Object>of("x", x(tick), "label", MarkdownReport.number(tick)))
                .toList();
        return new DefaultMustacheFactory()
                .compile("dev/latchkey/lab/bench/overview/chart.mustache")
                .execute(new StringWriter(), Map.of("height", y, "ticks", ticks, "rows", rows))
                .toString();
    }

    private static String verdict(Ratio ratio) {
        return ratio.low() > 1 ? "ahead" : ratio.high() < 1 ? "behind" : "even";
    }

    private static Map<String, Object> bar(int place, Beside other, String kind) {
        Ratio ratio = other.ratio();
        long end = x(ratio.value());
        long high = ratio.hasInterval() ? x(ratio.high()) : end;
        return Map.of(
                "top", place * BAR_HEIGHT,
                "kind", kind,
                "left", Math.min(0, end),
                "width", Math.max(1, Math.abs(end)),
                "low", ratio.hasInterval() ? x(ratio.low()) : end,
                "high", high,
                "labelAt", Math.max(0, Math.max(end, high)),
                "ratio", ratio.rounded(),
                "name", other.name());
    }

    /** Returns the distance from the line at 1. A ratio beyond the scale is drawn at its edge. */
    private static long x(double ratio) {
        return Math.round(PIXELS_PER_DOUBLING * Math.log(Math.min(MOST, Math.max(LEAST, ratio))) / Math.log(2));
    }
}

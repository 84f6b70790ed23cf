package dev.latchkey.lab.bench.overview;

import dev.latchkey.lab.bench.MarkdownReport;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.overview.Headline.Beside;
import dev.latchkey.lab.bench.overview.Headline.Measured;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** The command {@code latchkey bench overview}. */
@Command(name = "overview", description = "Prints one table, and draws one chart, from reports saved with --json.")
public final class OverviewCommand implements Runnable {
    private static final List<String> HEADINGS =
            List.of("what users do", "per second", "× Redisson", "× the fastest other peer", "× the ceiling");

    @Parameters(arity = "1..*", paramLabel = "REPORT", description = "The output of a benchmark run with --json.")
    private List<Path> files = List.of();

    @Option(names = "--chart", paramLabel = "FILE", description = "Also draw the ratios into this SVG file.")
    private @Nullable Path chart;

    @Option(names = "--details", description = "Also print each report's own tables.")
    private boolean details;

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Override
    public void run() {
        List<Report> reports = files.stream().map(this::read).toList();
        List<Measured> headlines = Headline.ALL.stream()
                .flatMap(headline -> headline.in(reports).stream())
                .toList();
        if (chart != null) {
            write(chart, Chart.of(headlines));
        }
        PrintWriter out = spec.commandLine().getOut();
        out.println(MarkdownReport.table(HEADINGS, headlines.stream().map(OverviewCommand::row)));
        if (details) {
            reports.forEach(report ->
                    out.println("\n## latchkey bench " + report.command() + "\n\n" + MarkdownReport.of(report)));
        }
    }

    private static List<String> row(Measured measured) {
        return List.of(
                measured.headline().use() + " (`" + measured.headline().workload() + "`)",
                MarkdownReport.number(measured.rate()),
                measured.redisson().map(peer -> peer.ratio().toString()).orElse(""),
                named(measured.fastestOtherPeer()),
                named(measured.ceiling()));
    }

    private static String named(Optional<Beside> other) {
        return other.map(each -> each.ratio() + " " + each.name()).orElse("");
    }

    private Report read(Path file) {
        try {
            return JsonMapper.shared().readValue(Files.readString(file), Report.class);
        } catch (IOException e) {
            throw new ParameterException(spec.commandLine(), "Cannot read " + file + ": " + e);
        } catch (JacksonException e) {
            throw new ParameterException(
                    spec.commandLine(), file + " is not a report; save the output of a benchmark run with --json");
        }
    }

    private void write(Path file, String text) {
        try {
            Files.writeString(file, text);
        } catch (IOException e) {
            throw new ParameterException(
                    spec.commandLine(), "--chart must name a file in a folder that exists, not " + file);
        }
    }
}

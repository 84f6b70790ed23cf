package dev.latchkey.lab.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.latchkey.localredis.LocalRedis;
import java.io.IOException;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** The flags that say where a report goes, and the run that produces it. */
public final class Output {
    @Option(names = "--json", description = "Print one JSON object instead of tables.")
    private boolean json;

    /** What a command measures. */
    @FunctionalInterface
    public interface Measurement {
        Report run(LocalRedis redis) throws IOException, InterruptedException;
    }

    /**
     * Starts a Redis server, measures on it and prints the report.
     *
     * @return the exit code, which a wrong result makes non-zero and a missed target does not
     */
    public int run(CommandLine command, Measurement measurement) throws IOException, InterruptedException {
        try (LocalRedis redis = LocalRedis.start()) {
            Report report = measurement.run(redis);
            String text = json
                    ? new ObjectMapper().writerWithDefaultPrettyPrinter().writeValueAsString(report)
                    : MarkdownReport.of(report);
            command.getOut().println(text);
            return ExitCode.OK;
        } catch (BenchmarkFailure e) {
            command.getErr().println("The benchmark failed: " + e.getMessage());
            return ExitCode.SOFTWARE;
        }
    }
}

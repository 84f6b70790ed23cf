package dev.latchkey.lab.bench;

import dev.latchkey.localredis.LocalRedis;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/** A subcommand of {@code latchkey bench}. It starts a Redis server, measures on it and prints the report. */
@Command(sortOptions = false)
public abstract class Benchmark implements Callable<Integer> {
    @Option(names = "--json", description = "Print one JSON object instead of tables.")
    private boolean json;

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    /**
     * Checks the command's flags, and then measures on a server that has no other users.
     *
     * @throws BenchmarkFailure at the first wrong result
     */
    protected abstract Report measure(LocalRedis redis) throws IOException, InterruptedException;

    @Override
    public final Integer call() throws IOException, InterruptedException {
        try (LocalRedis redis = LocalRedis.start()) {
            Report report = measure(redis).signedBy(spec.name());
            ObjectWriter asJson = JsonMapper.shared().writerWithDefaultPrettyPrinter();
            spec.commandLine().getOut().println(json ? asJson.writeValueAsString(report) : MarkdownReport.of(report));
            return ExitCode.OK;
        } catch (BenchmarkFailure e) {
            progress("The benchmark failed: " + e.getMessage());
            return ExitCode.SOFTWARE;
        }
    }

    /** Prints to standard error, so that standard output has only the report. */
    protected final void progress(String line) {
        spec.commandLine().getErr().println(line);
    }

    /** Refuses a flag whose value is not from 1 to {@code most}. */
    protected final void requireCount(String flag, int value, int most) {
        require(value >= 1 && value <= most, flag + " must be from 1 to " + most + ", not " + value);
    }

    /** Refuses the command line with this reason unless the condition holds. */
    protected final void require(boolean condition, String reason) {
        if (!condition) {
            throw new ParameterException(spec.commandLine(), reason);
        }
    }
}

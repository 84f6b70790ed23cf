package dev.latchkey.lab.bench;

import dev.latchkey.localredis.LocalRedis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The flags that every benchmark command mixes in, and the run that they describe. */
public final class BenchOptions {
    private static final int MAX_ROUNDS = 100;
    private static final double MIN_SECONDS = 0.05;
    private static final int MAX_SECONDS = 600;

    @Option(names = "--rounds", paramLabel = "N", description = "Timed rounds (default: ${DEFAULT-VALUE}).")
    private int rounds;

    @Option(names = "--seconds", paramLabel = "S", description = "Length of a round (default: ${DEFAULT-VALUE}).")
    private double seconds;

    @Option(
            names = "--warm-up",
            paramLabel = "S",
            description = "Seconds of warm-up for each contestant, over all workloads (default: ${DEFAULT-VALUE}).")
    private double warmUpSeconds;

    @Option(names = "--chart", paramLabel = "FILE", description = "Also draw the rates into this SVG file.")
    private @Nullable Path chart;

    @Mixin
    private Output output = new Output();

    /** Creates the flags with a benchmark's own defaults, and rounds of two seconds. */
    public BenchOptions(int rounds, double warmUpSeconds) {
        this(rounds, warmUpSeconds, 2);
    }

    /** Creates the flags with a benchmark's own defaults. */
    public BenchOptions(int rounds, double warmUpSeconds, double seconds) {
        this.seconds = seconds;
        this.rounds = rounds;
        this.warmUpSeconds = warmUpSeconds;
    }

    /** What a command measures. */
    @FunctionalInterface
    public interface Benchmark {
        Report run(LocalRedis redis, Harness harness) throws InterruptedException;
    }

    /**
     * Starts a Redis server, runs the benchmark on it and prints the report. Progress goes to standard error.
     *
     * @return the exit code, which a wrong result makes non-zero and a missed target does not
     */
    public int run(CommandLine command, Benchmark benchmark) throws IOException, InterruptedException {
        Plan plan = plan(command);
        Path file = chart;
        if (file != null
                && (Files.isDirectory(file)
                        || !Files.isWritable(file.toAbsolutePath().resolveSibling("")))) {
            throw new ParameterException(command, "--chart must name a file in a folder that exists, not " + file);
        }
        return output.run(command, redis -> {
            Report report = benchmark.run(redis, new Harness(redis.url(), plan, command.getErr()::println));
            if (file != null) {
                Files.writeString(file, Chart.of(report));
            }
            return report;
        });
    }

    /** Refuses a flag whose value is not from 1 to {@code most}. */
    public static void requireCount(CommandLine command, String flag, int value, int most) {
        if (value < 1 || value > most) {
            throw new ParameterException(command, flag + " must be from 1 to " + most + ", not " + value);
        }
    }

    private Plan plan(CommandLine command) {
        requireCount(command, "--rounds", rounds, MAX_ROUNDS);
        return new Plan(
                duration(command, "--warm-up", warmUpSeconds, 0),
                rounds,
                duration(command, "--seconds", seconds, MIN_SECONDS));
    }

    private static Duration duration(CommandLine command, String flag, double value, double least) {
        if (!(value >= least && value <= MAX_SECONDS)) {
            throw new ParameterException(
                    command, flag + " must be from " + least + " to " + MAX_SECONDS + ", not " + value);
        }
        return Duration.ofMillis(Math.round(value * Duration.ofSeconds(1).toMillis()));
    }
}

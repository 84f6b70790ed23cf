package dev.latchkey.lab.bench;

import dev.latchkey.localredis.LocalRedis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A benchmark that compares contestants in timed rounds, with the flags that shape those rounds. */
public abstract class TimedBenchmark extends Benchmark {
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

    /** Takes the benchmark's own defaults for the flags. */
    protected TimedBenchmark(int rounds, double seconds, double warmUpSeconds) {
        this.rounds = rounds;
        this.seconds = seconds;
        this.warmUpSeconds = warmUpSeconds;
    }

    /** As {@link #measure(LocalRedis)}, with a harness that runs the rounds that the flags ask for. */
    protected abstract Report measure(LocalRedis redis, Harness harness) throws InterruptedException;

    @Override
    protected final Report measure(LocalRedis redis) throws IOException, InterruptedException {
        requireCount("--rounds", rounds, MAX_ROUNDS);
        Duration warmUp = duration("--warm-up", warmUpSeconds, 0);
        Duration round = duration("--seconds", seconds, MIN_SECONDS);
        require(chart == null || canWrite(chart), "--chart must name a file in a folder that exists, not " + chart);
        Report report = measure(redis, new Harness(warmUp, rounds, round, this::progress));
        if (chart != null) {
            Files.writeString(chart, Chart.of(report));
        }
        return report;
    }

    private Duration duration(String flag, double value, double least) {
        require(
                value >= least && value <= MAX_SECONDS,
                flag + " must be from " + least + " to " + MAX_SECONDS + ", not " + value);
        return Duration.ofMillis(Math.round(value * Duration.ofSeconds(1).toMillis()));
    }

    private static boolean canWrite(Path file) {
        return !Files.isDirectory(file)
                && Files.isWritable(file.toAbsolutePath().resolveSibling(""));
    }
}

package dev.latchkey.lab.bench;

import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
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

    /** Takes the benchmark's own defaults for the flags. */
    protected TimedBenchmark(int rounds, double seconds, double warmUpSeconds) {
        this.rounds = rounds;
        this.seconds = seconds;
        this.warmUpSeconds = warmUpSeconds;
    }

    /** As {@link #measure(LocalRedis)}, with a harness that runs the rounds that the flags ask for. */
    protected abstract Report measure(LocalRedis redis, Harness harness) throws InterruptedException;

    @Override
    protected final Report measure(LocalRedis redis) throws InterruptedException {
        requireCount("--rounds", rounds, MAX_ROUNDS);
        Duration warmUp = duration("--warm-up", warmUpSeconds, 0);
        Duration round = duration("--seconds", seconds, MIN_SECONDS);
        return measure(redis, new Harness(warmUp, rounds, round, this::progress));
    }

    /** Returns the seconds of a flag, and refuses a value that is out of range. */
    protected final Duration duration(String flag, double value, double least) {
        require(
                value >= least && value <= MAX_SECONDS,
                flag + " must be from " + least + " to " + MAX_SECONDS + ", not " + value);
        return Duration.ofMillis(Math.round(value * Duration.ofSeconds(1).toMillis()));
    }
}

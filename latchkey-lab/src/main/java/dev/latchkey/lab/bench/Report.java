package dev.latchkey.lab.bench;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.List;
import java.util.stream.DoubleStream;

/** Everything that one run found. This is also the shape of the JSON output. */
public record Report(
        @JsonProperty(required = true) String command, Setup setup, List<Comparison> workloads, List<Series> series) {
    /** Creates a report that its command has not signed yet. */
    public Report(Setup setup, List<Comparison> workloads, List<Series> series) {
        this("", setup, workloads, series);
    }

    /** Returns a report of a run without rounds. */
    public static Report of(LocalRedis redis, List<Series> series) {
        return new Report(Setup.of(redis, Duration.ZERO, 0, Duration.ZERO), List.of(), series);
    }

    /** Returns this report with figures that were measured outside the rounds. */
    public Report with(List<Series> measured) {
        return new Report(command, setup, workloads, measured);
    }

    Report signedBy(String name) {
        return new Report(name, setup, workloads, series);
    }

    /** The results of one workload. */
    public record Comparison(String name, String description, List<Result> results) {}

    /** A table of figures. The first heading is that of the labels. */
    public record Series(String description, List<String> headings, List<Row> rows) {}

    /** One line of a {@link Series}. */
    public record Row(String label, List<Double> values) {
        public static Row of(String label, double... values) {
            return new Row(label, DoubleStream.of(values).boxed().toList());
        }
    }

    /** What the figures depend on. */
    public record Setup(
            int cores, String system, String java, String redis, double warmUpSeconds, int rounds, double seconds) {
        private static final double MILLIS_PER_SECOND = 1000;

        static Setup of(LocalRedis redis, Duration warmUp, int rounds, Duration round) {
            return new Setup(
                    Runtime.getRuntime().availableProcessors(),
                    System.getProperty("os.name") + " " + System.getProperty("os.arch"),
                    System.getProperty("java.version"),
                    requireNonNull(redis.info("server").get("redis_version")),
                    warmUp.toMillis() / MILLIS_PER_SECOND,
                    rounds,
                    round.toMillis() / MILLIS_PER_SECOND);
        }
    }
}

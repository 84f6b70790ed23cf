package dev.latchkey.lab.bench;

import static java.util.Objects.requireNonNull;

import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.List;
import java.util.stream.DoubleStream;

/** Everything that one run found. This is also the shape of the JSON output. */
public record Report(
        Setup setup,
        List<Table> workloads,
        List<Target.Verdict> targets,
        List<Limit> limits,
        List<Delay> delays,
        List<Series> series) {
    /** Returns a report of a run without rounds. */
    public static Report of(LocalRedis redis, List<Series> series) {
        Plan none = new Plan(Duration.ZERO, 0, Duration.ZERO);
        Setup setup = Setup.of(none, requireNonNull(redis.info("server").get("redis_version")));
        return new Report(setup, List.of(), List.of(), List.of(), List.of(), series);
    }

    /** Returns this report with figures that were measured outside the rounds. */
    public Report with(List<Limit> measured) {
        return new Report(setup, workloads, targets, measured, delays, series);
    }

    /** Returns this report with delays that were measured outside the rounds. */
    public Report withDelays(List<Delay> measured) {
        return new Report(setup, workloads, targets, limits, measured, series);
    }

    /** A table of figures. The first heading is that of the labels. */
    public record Series(String description, List<String> headings, List<Row> rows) {}

    /** One line of a {@link Series}. */
    public record Row(String label, List<Double> values) {
        public static Row of(String label, double... values) {
            return new Row(label, DoubleStream.of(values).boxed().toList());
        }
    }

    /** How long something took a contestant, over several tries. */
    public record Delay(String figure, String contestant, double medianMillis, double leastMillis, double mostMillis) {
        public static Delay of(String figure, String contestant, List<Duration> tries) {
            double[] millis =
                    tries.stream().mapToDouble(Duration::toMillis).sorted().toArray();
            return new Delay(figure, contestant, Result.median(millis), millis[0], millis[millis.length - 1]);
        }
    }

    /** A figure that should stay under a fixed bound, whatever the peers do. */
    public record Limit(String figure, double atMost, double measured, boolean met) {
        public static Limit of(String figure, double atMost, double measured) {
            return new Limit(figure, atMost, measured, measured <= atMost);
        }
    }

    /** The results of one workload. */
    public record Table(String name, String description, List<Result> results) {}

    /** What the figures depend on. */
    public record Setup(
            int cores, String system, String java, String redis, double warmUpSeconds, int rounds, double seconds) {
        static Setup of(Plan plan, String redisVersion) {
            return new Setup(
                    Runtime.getRuntime().availableProcessors(),
                    System.getProperty("os.name") + " " + System.getProperty("os.arch"),
                    System.getProperty("java.version"),
                    redisVersion,
                    inSeconds(plan.warmUp()),
                    plan.rounds(),
                    inSeconds(plan.round()));
        }

        private static double inSeconds(Duration duration) {
            return (double) duration.toMillis() / Duration.ofSeconds(1).toMillis();
        }
    }
}

package dev.latchkey.lab.bench;

import java.time.Duration;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * One contestant's figures on one workload. The rate, the percentiles and the share are medians of the rounds.
 *
 * @param leastServedShare 1 when all workers completed equally many operations, 0 when one completed none
 * @param commandsSent per operation, from clients to Redis; an estimate from a sample
 * @param commandsRun per operation, with those that scripts call
 */
public record Result(
        String workload,
        String contestant,
        double operationsPerSecond,
        double slowestRound,
        double fastestRound,
        double p50Millis,
        double p99Millis,
        double longestMillis,
        double leastServedShare,
        double commandsSent,
        double commandsRun) {
    private static final double NANOS_PER_MILLI = (double) Duration.ofMillis(1).toNanos();

    static Result of(String workload, String contestant, List<Round> rounds, double commandsRun, double fractionSent) {
        double[] rates = sorted(rounds, Round::operationsPerSecond);
        double[] longest = waitMillis(rounds, 100);
        return new Result(
                workload,
                contestant,
                median(rates),
                rates[0],
                rates[rates.length - 1],
                median(waitMillis(rounds, 50)),
                median(waitMillis(rounds, 99)),
                longest[longest.length - 1],
                median(sorted(rounds, Round::leastServedShare)),
                commandsRun * fractionSent,
                commandsRun);
    }

    private static double[] waitMillis(List<Round> rounds, double percentile) {
        return sorted(rounds, round -> round.waitNanos().getValueAtPercentile(percentile) / NANOS_PER_MILLI);
    }

    private static double[] sorted(List<Round> rounds, ToDoubleFunction<Round> figure) {
        return rounds.stream().mapToDouble(figure).sorted().toArray();
    }

    static double median(double[] sorted) {
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}

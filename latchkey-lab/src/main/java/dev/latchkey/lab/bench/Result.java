package dev.latchkey.lab.bench;

import java.util.List;

/**
 * One contestant's figures on one workload. The rate, the percentiles and the share are medians of the rounds.
 *
 * @param leastServedShare 1 when all workers completed equally many operations, 0 when one completed none
 * @param commandsRun Redis commands per operation, with those that scripts call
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
        double commandsRun) {
    private static final double NANOS_PER_MILLI = 1e6;

    static Result of(String workload, String contestant, List<Round> rounds, long commands) {
        Summary rate = Summary.of(rounds, Round::operationsPerSecond);
        long operations = rounds.stream().mapToLong(Round::operations).sum();
        return new Result(
                workload,
                contestant,
                rate.median(),
                rate.least(),
                rate.most(),
                waitMillis(rounds, 50).median(),
                waitMillis(rounds, 99).median(),
                waitMillis(rounds, 100).most(),
                Summary.of(rounds, Round::leastServedShare).median(),
                (double) commands / Math.max(1, operations));
    }

    private static Summary waitMillis(List<Round> rounds, double percentile) {
        return Summary.of(rounds, round -> round.waitNanos().getValueAtPercentile(percentile) / NANOS_PER_MILLI);
    }
}

package dev.latchkey.lab.bench;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One contestant's figures on one workload. The rate, the percentiles and the share are medians of the rounds.
 * On a workload with a long round, the waits and the share are that round's.
 *
 * @param rates the rate in each round, in order
 * @param leastServedShare 1 when all workers completed equally many operations, 0 when one completed none
 * @param commandsRun Redis commands per operation, with those that scripts call
 * @param redisMicros the CPU time of Redis per operation
 * @param writes the figures of the writes alone, on a workload that mixes them with reads
 */
public record Result(
        String workload,
        String contestant,
        double operationsPerSecond,
        List<Double> rates,
        double p50Millis,
        double p99Millis,
        double longestMillis,
        double leastServedShare,
        double commandsRun,
        double redisMicros,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Writes writes) {
    private static final double NANOS_PER_MILLI = 1e6;

    /** Each figure is that of the same name in {@link Result}. */
    public record Writes(
            double operationsPerSecond,
            double p50Millis,
            double p99Millis,
            double longestMillis,
            double leastServedShare) {
        private static @Nullable Writes of(List<Round> mixed, List<Round> mixedForWaits) {
            List<Round> rounds = writesOf(mixed);
            List<Round> forWaits = writesOf(mixedForWaits);
            if (rounds.isEmpty() || forWaits.isEmpty()) {
                return null;
            }
            return new Writes(
                    Summary.of(rounds, Round::operationsPerSecond).median(),
                    waitMillis(forWaits, 50).median(),
                    waitMillis(forWaits, 99).median(),
                    waitMillis(forWaits, 100).most(),
                    Summary.of(forWaits, Round::leastServedShare).median());
        }

        private static List<Round> writesOf(List<Round> mixed) {
            return mixed.stream().map(Round::writes).filter(Objects::nonNull).toList();
        }
    }

    static Result of(
            String workload, String contestant, List<Round> rounds, List<Round> forWaits, Servers.Usage usage) {
        double operations =
                Math.max(1, rounds.stream().mapToLong(Round::operations).sum());
        return new Result(
                workload,
                contestant,
                Summary.of(rounds, Round::operationsPerSecond).median(),
                rounds.stream().map(Round::operationsPerSecond).toList(),
                waitMillis(forWaits, 50).median(),
                waitMillis(forWaits, 99).median(),
                waitMillis(forWaits, 100).most(),
                Summary.of(forWaits, Round::leastServedShare).median(),
                usage.commands() / operations,
                usage.cpuMicros() / operations,
                Writes.of(rounds, forWaits));
    }

    private static Summary waitMillis(List<Round> rounds, double percentile) {
        return Summary.of(rounds, round -> round.waitNanos().getValueAtPercentile(percentile) / NANOS_PER_MILLI);
    }
}

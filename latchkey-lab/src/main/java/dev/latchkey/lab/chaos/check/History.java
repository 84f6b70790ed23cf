package dev.latchkey.lab.chaos.check;

import java.util.List;

/**
 * All that one round recorded.
 *
 * @param startNanos the zero of its timelines
 * @param locks those that the clients compete for throughout; each guards one fenced value
 * @param largestBatch the most order calls that shared a round trip
 * @param log what the clients logged, for whoever looks into a violation
 */
public record History(
        long startNanos,
        List<String> locks,
        String sale,
        List<Operation> operations,
        List<Fault> faults,
        Audit audit,
        int largestBatch,
        List<LogLine> log) {
    /** A line of a client's log, and when it arrived. */
    public record LogLine(long nanos, String text) {}

    /** Returns every stop of the sale, oldest first. */
    public List<Stop> stops() {
        return faults.stream().flatMap(fault -> fault.stops().stream()).toList();
    }

    /** Returns the losses that hit the sale or a lock, oldest first. */
    public List<Loss> lossesOf(String subject) {
        return faults.stream()
                .flatMap(fault -> fault.lossesOf(subject).stream())
                .toList();
    }
}

package dev.latchkey.lab.chaos;

import static java.util.stream.Collectors.joining;

import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The result of one run, as {@code --json} prints it.
 *
 * @param without the protection that was switched off
 * @param faults counts by kind, with both of a pair
 * @param pairs how often two of them overlapped
 * @param operations counts by kind and then by result
 * @param broken counts of violations by rule
 * @param violations the first of each rule
 */
record Report(
        String topology,
        String level,
        boolean fencing,
        @Nullable String without,
        long seed,
        Map<String, Long> faults,
        long pairs,
        Map<String, Map<String, Long>> operations,
        Load load,
        Stops stops,
        Map<String, Long> broken,
        List<Case> violations) {
    private static final int SHOWN_PER_RULE = 3;

    /** How far the run drove the library. */
    record Load(int largestBatch, long handOffs, long leasesPutBack) {}

    /** How often the sale stopped, and what its recoveries could not bring back. */
    record Stops(long count, long missingEvents, long callsWrittenOff, long ordersDisplaced) {}

    record Case(String rule, int round, String summary, List<String> timeline) {}

    void print(PrintWriter out) {
        out.printf(
                "%n%s, level %s%s%s, seed %d%n",
                topology, level, fencing ? "" : ", fencing off", without == null ? "" : ", without " + without, seed);
        out.printf("%nFaults: %d, with %d overlapping pairs%n", sum(faults), pairs);
        faults.forEach((kind, count) -> out.printf("  %-20s %7d%n", kind, count));
        out.printf(
                "%nOperations: %d%n",
                operations.values().stream().mapToLong(Report::sum).sum());
        operations.forEach((kind, results) -> out.printf(
                "  %-20s %7d  %s%n",
                kind,
                sum(results),
                results.entrySet().stream()
                        .map(result -> result.getValue() + " " + result.getKey())
                        .collect(joining(", "))));
        out.printf(
                "%nLargest batch: %d. Hand-offs: %d. Leases put back: %d.%n",
                load.largestBatch(), load.handOffs(), load.leasesPutBack());
        out.printf(
                "Stops of the sale: %d. Events missing: %d. Calls written off: %d. Orders displaced: %d.%n",
                stops.count(), stops.missingEvents(), stops.callsWrittenOff(), stops.ordersDisplaced());
        out.printf("%nViolations: %d%n", sum(broken));
        broken.forEach((rule, count) -> {
            violations.stream()
                    .filter(one -> one.rule().equals(rule))
                    .limit(SHOWN_PER_RULE)
                    .forEach(one -> {
                        out.printf("%n  %s: %s (round %d)%n", rule, one.summary(), one.round());
                        one.timeline().forEach(line -> out.println("  " + line));
                    });
            if (count > SHOWN_PER_RULE) {
                out.printf("  and %d more of this rule%n", count - SHOWN_PER_RULE);
            }
        });
    }

    private static long sum(Map<String, Long> counts) {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }
}

package dev.latchkey.lab.chaos;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.latchkey.lab.chaos.check.Checker;
import dev.latchkey.lab.chaos.check.Fault;
import dev.latchkey.lab.chaos.check.Finding;
import dev.latchkey.lab.chaos.check.History;
import dev.latchkey.lab.chaos.check.Operation;
import dev.latchkey.lab.chaos.check.Operation.Kind;
import dev.latchkey.lab.chaos.check.Stop;
import dev.latchkey.lab.cli.Labels;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Checks each round's history and keeps only the counts and the violations, so that a long run takes no more memory. */
final class Tally {
    private static final int MAX_CASES_PER_RULE = 20;

    private final Plan plan;
    private final Map<String, Long> faults = new TreeMap<>();
    private final Map<String, Map<String, Long>> operations = new TreeMap<>();
    private final Map<String, Long> broken = new TreeMap<>();
    private final List<Report.Case> violations = new ArrayList<>();
    private int rounds;
    private long pairs;
    private int largestBatch;
    private long handOffs;
    private long leasesPutBack;
    private long stops;
    private long missingEvents;
    private long writtenOff;
    private long displaced;

    Tally(Plan plan) {
        this.plan = plan;
    }

    int rounds() {
        return rounds;
    }

    void add(History history) {
        rounds++;
        for (Fault fault : history.faults()) {
            fault.kinds().forEach(kind -> faults.merge(kind, 1L, Long::sum));
            pairs += fault.kinds().size() > 1 ? 1 : 0;
        }
        history.operations()
                .forEach(operation -> operations
                        .computeIfAbsent(Labels.of(operation.kind()), kind -> new TreeMap<>())
                        .merge(Labels.of(operation.result()), 1L, Long::sum));
        largestBatch = Math.max(largestBatch, history.largestBatch());
        handOffs += handOffs(history);
        leasesPutBack += leasesPutBack(history);
        for (Stop stop : history.stops()) {
            stops++;
            missingEvents += stop.missingEvents();
            writtenOff += stop.writtenOff().size();
        }
        displaced += history.stops().stream()
                .flatMap(stop -> stop.displaced().stream())
                .distinct()
                .count();
        for (Finding finding : Checker.check(history)) {
            String rule = Labels.of(finding.rule());
            if (broken.merge(rule, 1L, Long::sum) <= MAX_CASES_PER_RULE) {
                violations.add(new Report.Case(rule, rounds, finding.summary(), Timeline.of(finding, history)));
            }
        }
    }

    Report report() {
        return new Report(
                plan.topology().toString(),
                plan.levelName(),
                plan.fencing(),
                plan.without().map(Object::toString).orElse(null),
                plan.seed(),
                faults,
                pairs,
                operations,
                new Report.Load(largestBatch, handOffs, leasesPutBack),
                new Report.Stops(stops, missingEvents, writtenOff, displaced),
                broken,
                violations);
    }

    /** Redis's tokens follow its clock in microseconds, so only a hand-off gives a client the very next one. */
    private static long handOffs(History history) {
        return history.operations().stream()
                .filter(operation -> operation.did(Kind.ACQUIRE))
                .collect(groupingBy(grant -> grant.client() + " " + grant.subject()))
                .values()
                .stream()
                .mapToLong(grants -> {
                    Set<Long> tokens = grants.stream().map(Operation::token).collect(toSet());
                    return tokens.stream()
                            .filter(token -> tokens.contains(token - 1))
                            .count();
                })
                .sum();
    }

    /** Counts the witnesses' leases whose keys a server lost, and that were still good when they were released. */
    private static long leasesPutBack(History history) {
        Set<String> released = history.operations().stream()
                .filter(operation -> operation.did(Kind.RELEASE))
                .map(release -> release.subject() + " " + release.token())
                .collect(toSet());
        return history.operations().stream()
                .filter(grant -> grant.did(Kind.ACQUIRE) && !history.locks().contains(grant.subject()))
                .filter(grant ->
                        history.lossesOf(grant.subject()).stream().anyMatch(loss -> grant.endNanos() < loss.toNanos()))
                .filter(grant -> released.contains(grant.subject() + " " + grant.token()))
                .count();
    }
}

package dev.latchkey.lab.chaos.check;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.partitioningBy;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Judges a history. No rule depends on how long a call took: each compares only times whose order is certain, so a slow
 * machine can hide a violation but cannot invent one. The exception is progress, for which the run sets a limit.
 */
public final class Checker {
    private Checker() {}

    /**
     * What was found.
     *
     * @param violations broken promises
     * @param unpromised broken rules that the level does not promise across the promotion in which they broke
     */
    public record Verdict(List<Finding> violations, List<Finding> unpromised) {}

    /**
     * Applies every rule.
     *
     * @param promotionsMayLoseWrites true for the default level on servers with replicas
     */
    public static Verdict check(History history, boolean promotionsMayLoseWrites) {
        Map<String, List<Operation>> bySubject = history.operations().stream()
                .sorted(Comparator.comparingLong(Operation::startNanos))
                .collect(groupingBy(Operation::subject, TreeMap::new, toList()));
        List<Finding> findings = new ArrayList<>();
        for (List<Operation> operations : bySubject.values()) {
            findings.addAll(LeaseRules.check(operations));
            findings.addAll(ValueRules.check(operations));
        }
        findings.addAll(StockRules.check(bySubject, history.audit()));
        findings.addAll(Progress.check(history));
        history.operations().stream()
                .filter(operation -> operation.result() == Operation.Result.ERROR)
                .forEach(error -> findings.add(Finding.of(Rule.NO_UNEXPECTED_ERROR, error.remark(), List.of(error))));
        Map<Boolean, List<Finding>> excused = findings.stream()
                .sorted(Comparator.comparing(Finding::rule).thenComparingLong(Finding::fromNanos))
                .collect(partitioningBy(finding -> promotionsMayLoseWrites && isDueToPromotion(finding, history)));
        return new Verdict(excused.getOrDefault(false, List.of()), excused.getOrDefault(true, List.of()));
    }

    private static boolean isDueToPromotion(Finding finding, History history) {
        return !finding.rule().unconditional
                && history.faults().stream()
                        .anyMatch(
                                fault -> fault.promoted() && finding.touches(fault.inStepNanos(), fault.healedNanos()));
    }
}

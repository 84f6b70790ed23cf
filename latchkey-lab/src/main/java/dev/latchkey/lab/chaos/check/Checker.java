package dev.latchkey.lab.chaos.check;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Judges a history. No rule depends on how long a call took: each compares only times whose order is certain. The
 * exception is progress, for which the run sets a limit.
 */
public final class Checker {
    private Checker() {}

    /** Applies every rule, and returns the violations. */
    public static List<Finding> check(History history) {
        Map<String, List<Operation>> bySubject = history.operations().stream()
                .sorted(Comparator.comparingLong(Operation::startNanos))
                .collect(groupingBy(Operation::subject, TreeMap::new, toList()));
        List<Finding> findings = new ArrayList<>();
        bySubject.values().forEach(operations -> findings.addAll(LeaseRules.check(operations)));
        for (String lock : history.locks()) {
            findings.addAll(ValueRules.check(bySubject.getOrDefault(lock, List.of()), history.lossesOf(lock)));
        }
        findings.addAll(StockRules.check(bySubject, history.audit(), history.stops()));
        history.faults().forEach(fault -> findings.addAll(StopRules.check(fault, history.sale())));
        findings.addAll(LedgerRules.check(history.audit()));
        findings.addAll(Progress.check(history));
        history.operations().stream()
                .filter(operation -> isUnexpected(operation, history))
                .forEach(error -> findings.add(Finding.of(Rule.NO_UNEXPECTED_ERROR, error.remark(), List.of(error))));
        findings.sort(Comparator.comparing(Finding::rule).thenComparingLong(Finding::fromNanos));
        return findings;
    }

    private static boolean isUnexpected(Operation operation, History history) {
        Stream<Fault> meanwhile =
                history.faults().stream().filter(fault -> operation.touches(fault.startNanos(), fault.healedNanos()));
        return switch (operation.result()) {
            case ERROR -> true;
            case FULL -> meanwhile.noneMatch(Fault::full);
            // A stop without a loss is reported once, by StopRules.
            case SUSPENDED ->
                meanwhile.allMatch(fault -> fault.stops().isEmpty()
                        && fault.lossesOf(history.sale()).isEmpty());
            default -> false;
        };
    }
}

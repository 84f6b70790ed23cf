package dev.latchkey.lab.chaos;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.latchkey.lab.chaos.check.Checker;
import dev.latchkey.lab.chaos.check.Fault;
import dev.latchkey.lab.chaos.check.Finding;
import dev.latchkey.lab.chaos.check.History;
import dev.latchkey.lab.race.Labels;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The result of one run, as {@code --json} prints it.
 *
 * @param faults counts by kind
 * @param operations counts by kind and then by result
 * @param unpromised rules that broke across a promotion, at a level that allows it
 */
record Report(
        String topology,
        String level,
        boolean fencing,
        long seed,
        Map<String, Long> faults,
        Map<String, Map<String, Long>> operations,
        List<Case> violations,
        List<Case> unpromised) {
    private static final int UNPROMISED_SHOWN_PER_RULE = 1;

    record Case(String rule, String summary, List<String> timeline) {}

    static Report of(Plan plan, History history) {
        Checker.Verdict verdict = Checker.check(history, plan.promotionsMayLoseWrites());
        return new Report(
                plan.topology().toString(),
                plan.level(),
                plan.fencing(),
                plan.seed(),
                history.faults().stream()
                        .filter(fault -> !fault.kind().equals(Run.CALM))
                        .collect(groupingBy(Fault::kind, TreeMap::new, counting())),
                history.operations().stream()
                        .collect(groupingBy(
                                operation -> Labels.of(operation.kind()),
                                TreeMap::new,
                                groupingBy(operation -> Labels.of(operation.result()), TreeMap::new, counting()))),
                cases(verdict.violations(), history),
                cases(verdict.unpromised(), history));
    }

    private static List<Case> cases(List<Finding> findings, History history) {
        return findings.stream()
                .map(finding -> new Case(Labels.of(finding.rule()), finding.summary(), Timeline.of(finding, history)))
                .toList();
    }

    void print(PrintWriter out) {
        out.printf("%n%s, level %s%s, seed %d%n", topology, level, fencing ? "" : ", fencing off", seed);
        out.printf("%nFaults: %d%n", sum(faults));
        faults.forEach((kind, count) -> out.printf("  %-18s %7d%n", kind, count));
        out.printf(
                "%nOperations: %d%n",
                operations.values().stream().mapToLong(Report::sum).sum());
        operations.forEach((kind, results) -> out.printf(
                "  %-18s %7d  %s%n",
                kind,
                sum(results),
                results.entrySet().stream()
                        .map(result -> result.getValue() + " " + result.getKey())
                        .collect(joining(", "))));
        if (!unpromised.isEmpty()) {
            out.printf("%nBroken across a promotion, as this level allows: %d%n", unpromised.size());
            print(unpromised, UNPROMISED_SHOWN_PER_RULE, out);
        }
        out.printf("%nViolations: %d%n", violations.size());
        print(violations, Integer.MAX_VALUE, out);
    }

    private static void print(List<Case> cases, int shownPerRule, PrintWriter out) {
        Map<String, List<Case>> byRule = cases.stream().collect(groupingBy(Case::rule, LinkedHashMap::new, toList()));
        byRule.forEach((rule, found) -> {
            found.stream().limit(shownPerRule).forEach(one -> {
                out.printf("%n  %s: %s%n", rule, one.summary());
                one.timeline().forEach(line -> out.println("  " + line));
            });
            if (found.size() > shownPerRule) {
                out.printf("  and %d more of this rule%n", found.size() - shownPerRule);
            }
        });
    }

    private static long sum(Map<String, Long> counts) {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }
}

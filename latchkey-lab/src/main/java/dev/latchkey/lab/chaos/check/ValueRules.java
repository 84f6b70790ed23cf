package dev.latchkey.lab.chaos.check;

import static java.util.Objects.requireNonNull;

import dev.latchkey.lab.chaos.check.Operation.Count;
import dev.latchkey.lab.chaos.check.Operation.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The rules of a fenced counter that each holder reads once and then raises by one. */
final class ValueRules {
    private ValueRules() {}

    /**
     * Takes the operations on one lock and its value, in the order of their starts. The rules hold in full up to each
     * loss. After it they hold between all calls but those that it may have undone.
     *
     * @param losses those that hit the value's server, oldest first
     */
    static List<Finding> check(List<Operation> operations, List<Loss> losses) {
        List<Operation> standing = operations.stream()
                .filter(operation -> operation.did(Kind.READ) || operation.did(Kind.WRITE))
                .toList();
        Set<Long> undoneTokens = new HashSet<>();
        Set<Finding> findings = new LinkedHashSet<>(readsOfRefusedWrites(operations));
        for (Loss loss : losses) {
            findings.addAll(checkAccepted(
                    standing.stream()
                            .filter(access -> access.endNanos() <= loss.toNanos())
                            .toList(),
                    undoneTokens));
            standing.stream().filter(loss::mayUndo).forEach(access -> undoneTokens.add(access.token()));
            standing = standing.stream().filter(access -> !loss.mayUndo(access)).toList();
        }
        findings.addAll(checkAccepted(standing, undoneTokens));
        return List.copyOf(findings);
    }

    /** A holder whose read was undone is still fenced, but the number that it writes comes from the lost past. */
    private static List<Finding> checkAccepted(List<Operation> accepted, Set<Long> undoneTokens) {
        List<Finding> findings = staleAccesses(accepted);
        findings.addAll(lostWrites(accepted.stream()
                .filter(access -> access.kind() == Kind.READ || !undoneTokens.contains(access.token()))
                .toList()));
        return findings;
    }

    private static List<Finding> staleAccesses(List<Operation> accepted) {
        List<Finding> findings = new ArrayList<>();
        Highest newest = new Highest(accepted.stream(), Operation::token);
        for (Operation access : accepted) {
            newest.endedBefore(access.startNanos())
                    .filter(newer -> newer.token() > access.token())
                    .ifPresent(newer -> findings.add(Finding.of(
                            Rule.NO_STALE_WRITE,
                            "the value of " + access.subject() + " accepted token " + access.token() + " after "
                                    + newer.token(),
                            List.of(newer, access))));
        }
        return findings;
    }

    /** A stale write whose reply never came shows here, because it sets the counter back. */
    private static List<Finding> lostWrites(List<Operation> accepted) {
        List<Finding> findings = new ArrayList<>();
        Highest highest = new Highest(accepted.stream(), ValueRules::number);
        Map<Long, Operation> writes = new HashMap<>();
        for (Operation access : accepted) {
            if (access.kind() == Kind.READ) {
                highest.endedBefore(access.startNanos())
                        .filter(earlier -> number(earlier) > number(access))
                        .ifPresent(earlier -> findings.add(Finding.of(
                                Rule.NO_LOST_WRITE,
                                "the value of " + access.subject() + " fell from " + number(earlier) + " to "
                                        + number(access),
                                List.of(earlier, access))));
                continue;
            }
            Operation twin = writes.put(number(access), access);
            if (twin != null) {
                findings.add(Finding.of(
                        Rule.NO_LOST_WRITE,
                        "two holders raised the value of " + access.subject() + " to " + number(access),
                        List.of(twin, access)));
            }
        }
        return findings;
    }

    private static List<Finding> readsOfRefusedWrites(List<Operation> operations) {
        Map<Count, Operation> writes = new HashMap<>();
        operations.stream()
                .filter(operation -> operation.kind() == Kind.WRITE)
                .forEach(write -> writes.put(requireNonNull(write.count()), write));
        List<Finding> findings = new ArrayList<>();
        for (Operation read : operations) {
            if (read.did(Kind.READ) && !Count.NONE.equals(read.count())) {
                Operation write = writes.get(read.count());
                if (write == null || !write.mayHaveApplied()) {
                    findings.add(Finding.of(
                            Rule.REFUSALS_CHANGE_NOTHING,
                            "the value of " + read.subject() + " read as " + number(read)
                                    + ", from a write that was refused or never made",
                            write == null ? List.of(read) : List.of(write, read)));
                }
            }
        }
        return findings;
    }

    private static long number(Operation access) {
        return requireNonNull(access.count()).number();
    }
}

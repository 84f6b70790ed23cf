package dev.latchkey.lab.chaos.checker;

import static java.util.Objects.requireNonNull;

import dev.latchkey.lab.chaos.checker.Operation.Count;
import dev.latchkey.lab.chaos.checker.Operation.Kind;
import dev.latchkey.lab.chaos.checker.Violation.Rule;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The rules of a fenced counter that each holder reads once and then raises by one. */
record ValueRules(Violation.Sink violations) {
    /**
     * Takes the operations on one lock and its value, in the order of their starts. The rules hold in full up to each
     * loss. After it they hold between all calls but those that it may have undone.
     *
     * @param losses those that hit the value's server, oldest first
     */
    void check(List<Operation> operations, List<Loss> losses) {
        checkRefusedWrites(operations);
        List<Operation> standing = operations.stream()
                .filter(operation -> operation.did(Kind.READ) || operation.did(Kind.WRITE))
                .toList();
        Set<Long> undoneTokens = new HashSet<>();
        for (Loss loss : losses) {
            checkAccepted(
                    standing.stream()
                            .filter(it -> it.endNanos() <= loss.toNanos())
                            .toList(),
                    undoneTokens);
            standing.stream().filter(loss::mayUndo).forEach(access -> undoneTokens.add(access.token()));
            standing = standing.stream().filter(access -> !loss.mayUndo(access)).toList();
        }
        checkAccepted(standing, undoneTokens);
    }

    private void checkAccepted(List<Operation> accepted, Set<Long> undoneTokens) {
        RunningMaximum newest = new RunningMaximum(accepted, Operation::token);
        for (Operation access : accepted) {
            Operation newer = newest.endedBefore(access.startNanos());
            if (newer != null && newer.token() > access.token()) {
                String what = " accepted token " + access.token() + " after " + newer.token();
                violations.add(Rule.NO_STALE_WRITE, valueOf(access) + what, List.of(newer, access));
            }
        }
        // A holder whose read was undone is still fenced, but the number that it writes is based on lost data.
        checkLostWrites(accepted.stream()
                .filter(access -> access.kind() == Kind.READ || !undoneTokens.contains(access.token()))
                .toList());
    }

    /** A stale write whose reply never came shows here, because it sets the counter back. */
    private void checkLostWrites(List<Operation> accepted) {
        RunningMaximum highest = new RunningMaximum(accepted, ValueRules::number);
        Map<Long, Operation> writes = new HashMap<>();
        for (Operation access : accepted) {
            if (access.kind() == Kind.READ) {
                Operation earlier = highest.endedBefore(access.startNanos());
                if (earlier != null && number(earlier) > number(access)) {
                    String summary = valueOf(access) + " fell from " + number(earlier) + " to " + number(access);
                    violations.add(Rule.NO_LOST_WRITE, summary, List.of(earlier, access));
                }
            } else {
                Operation twin = writes.put(number(access), access);
                if (twin != null) {
                    String summary = "two holders raised " + valueOf(access) + " to " + number(access);
                    violations.add(Rule.NO_LOST_WRITE, summary, List.of(twin, access));
                }
            }
        }
    }

    private void checkRefusedWrites(List<Operation> operations) {
        Map<Count, Operation> writes = new HashMap<>();
        operations.stream()
                .filter(operation -> operation.kind() == Kind.WRITE)
                .forEach(write -> writes.put(requireNonNull(write.count()), write));
        for (Operation read : operations) {
            Operation write = writes.get(read.count());
            if (read.did(Kind.READ) && !Count.NONE.equals(read.count()) && (write == null || !write.mayHaveApplied())) {
                violations.add(
                        Rule.REFUSALS_CHANGE_NOTHING,
                        valueOf(read) + " read as " + number(read) + ", from a write that was refused or never made",
                        write == null ? List.of(read) : List.of(write, read));
            }
        }
    }

    private static String valueOf(Operation access) {
        return "the value of " + access.subject();
    }

    private static long number(Operation access) {
        return requireNonNull(access.count()).number();
    }
}

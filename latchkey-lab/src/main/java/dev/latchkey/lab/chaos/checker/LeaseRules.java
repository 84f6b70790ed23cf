package dev.latchkey.lab.chaos.checker;

import dev.latchkey.lab.chaos.checker.Operation.Kind;
import dev.latchkey.lab.chaos.checker.Violation.Rule;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One valid lease at a time, and rising tokens. A lease never becomes valid again, so it was surely valid from the
 * return of its acquire to the start of the last check that said so.
 */
record LeaseRules(Violation.Sink violations) {
    /** Takes the operations on one lock, in the order of their starts. */
    void check(List<Operation> operations) {
        Map<String, Operation> lastValid = new HashMap<>();
        operations.stream()
                .filter(operation -> operation.did(Kind.VALIDATE))
                .forEach(check -> lastValid.put(check.lease(), check));
        List<Operation> grants = operations.stream()
                .filter(operation -> operation.did(Kind.ACQUIRE))
                .sorted(Comparator.comparingLong(Operation::endNanos))
                .toList();
        checkOverlaps(grants, lastValid);
        checkTokens(grants, lastValid);
    }

    private void checkOverlaps(List<Operation> grants, Map<String, Operation> lastValid) {
        Operation longestGrant = null;
        Operation longestCheck = null;
        for (Operation grant : grants) {
            Operation check = lastValid.get(grant.lease());
            if (check == null) {
                continue;
            }
            if (longestGrant != null && longestCheck != null && longestCheck.startNanos() > grant.endNanos()) {
                String summary =
                        longestGrant.client() + " and " + grant.client() + " held " + grant.subject() + " at once";
                violations.add(Rule.ONE_VALID_LEASE, summary, List.of(longestGrant, longestCheck, grant, check));
            }
            if (longestCheck == null || check.startNanos() > longestCheck.startNanos()) {
                longestGrant = grant;
                longestCheck = check;
            }
        }
    }

    private void checkTokens(List<Operation> grants, Map<String, Operation> lastValid) {
        RunningMaximum highest = new RunningMaximum(grants, Operation::token);
        for (Operation grant : grants) {
            // A lease that was never seen valid may have been granted long before its client woke up to it.
            Operation earlier =
                    highest.endedBefore(lastValid.containsKey(grant.lease()) ? grant.endNanos() : grant.startNanos());
            if (earlier != null && earlier.token() >= grant.token()) {
                String summary = grant.subject() + " gave token " + grant.token() + " after " + earlier.token();
                violations.add(Rule.TOKENS_RISE, summary, List.of(earlier, grant));
            }
        }
    }
}

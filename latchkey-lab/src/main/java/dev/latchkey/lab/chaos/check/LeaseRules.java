package dev.latchkey.lab.chaos.check;

import dev.latchkey.lab.chaos.check.Operation.Kind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One valid lease at a time, and rising tokens. A lease never becomes valid again, so it was surely valid from the
 * return of its acquire to the start of the last check that said so.
 */
final class LeaseRules {
    private LeaseRules() {}

    private record Holder(String client, long token) {
        static Holder of(Operation operation) {
            return new Holder(operation.client(), operation.token());
        }
    }

    /** Takes the operations on one lock, in the order of their starts. */
    static List<Finding> check(List<Operation> operations) {
        Map<Holder, Operation> lastValid = new HashMap<>();
        operations.stream()
                .filter(operation -> operation.did(Kind.VALIDATE))
                .forEach(check -> lastValid.put(Holder.of(check), check));
        List<Operation> grants = operations.stream()
                .filter(operation -> operation.did(Kind.ACQUIRE))
                .sorted(Comparator.comparingLong(Operation::endNanos))
                .toList();
        List<Finding> findings = overlaps(grants, lastValid);
        findings.addAll(fallingTokens(grants, lastValid));
        return findings;
    }

    private static List<Finding> overlaps(List<Operation> grants, Map<Holder, Operation> lastValid) {
        List<Finding> findings = new ArrayList<>();
        Operation longestGrant = null;
        Operation longestCheck = null;
        for (Operation grant : grants) {
            Operation check = lastValid.get(Holder.of(grant));
            if (check == null) {
                continue;
            }
            if (longestGrant != null && longestCheck != null && longestCheck.startNanos() > grant.endNanos()) {
                findings.add(Finding.of(
                        Rule.ONE_VALID_LEASE,
                        longestGrant.client() + " and " + grant.client() + " held " + grant.subject() + " at once",
                        List.of(longestGrant, longestCheck, grant, check)));
            }
            if (longestCheck == null || check.startNanos() > longestCheck.startNanos()) {
                longestGrant = grant;
                longestCheck = check;
            }
        }
        return findings;
    }

    private static List<Finding> fallingTokens(List<Operation> grants, Map<Holder, Operation> lastValid) {
        List<Finding> findings = new ArrayList<>();
        Highest highest = new Highest(grants.stream(), Operation::token);
        for (Operation grant : grants) {
            // A lease that was never seen valid may have been granted long before its client woke up to it.
            long newestAtNanos = lastValid.containsKey(Holder.of(grant)) ? grant.endNanos() : grant.startNanos();
            highest.endedBefore(newestAtNanos)
                    .filter(earlier -> earlier.token() >= grant.token())
                    .ifPresent(earlier -> findings.add(Finding.of(
                            Rule.TOKENS_RISE,
                            grant.subject() + " gave token " + grant.token() + " after " + earlier.token(),
                            List.of(earlier, grant))));
        }
        return findings;
    }
}

package dev.latchkey.lab.chaos.check;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** In the end the ledger has the same levels and orders as Redis, which {@link StockRules} holds against the history. */
final class LedgerRules {
    private LedgerRules() {}

    static List<Finding> check(Audit audit) {
        List<Finding> findings = new ArrayList<>();
        Audit.Ledger ledger = audit.ledger();
        if (ledger != null) {
            findings.addAll(onlyIn("Redis", audit.levels(), ledger.levels()));
            findings.addAll(onlyIn("the ledger", ledger.levels(), audit.levels()));
            findings.addAll(onlyIn("Redis", audit.orders(), ledger.orders()));
            findings.addAll(onlyIn("the ledger", ledger.orders(), audit.orders()));
        }
        return findings;
    }

    private static <T> List<Finding> onlyIn(String side, List<T> rows, List<T> otherRows) {
        Set<T> others = new HashSet<>(otherRows);
        return rows.stream()
                .filter(row -> !others.contains(row))
                .map(row -> Finding.of(Rule.LEDGER_AGREES, "only " + side + " has " + row, List.of()))
                .toList();
    }
}

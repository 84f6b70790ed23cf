package dev.latchkey.spring.observe;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.Protection;
import dev.latchkey.lock.Locks;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.LedgerWatch;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * What the health indicator says, in terms that both generations of Spring Boot can show. It is down if a client cannot
 * work, or a sale is suspended or lost. A protection that a client works without, or a ledger that is behind or away,
 * is only a detail, since the shop still sells.
 */
public record HealthReport(boolean up, Map<String, Object> details) {
    /** Keeps the report short when a restart of Redis has suspended every sale at once. */
    private static final int MAX_SALES_NAMED = 20;

    public static HealthReport of(List<Locks> clients, Optional<LedgerWatch> ledger) {
        Map<String, Object> details = new LinkedHashMap<>();
        SortedMap<String, String> suspended = new TreeMap<>();
        List<String> unreplicated = new ArrayList<>();
        List<String> missing = new ArrayList<>();
        for (Locks client : clients) {
            try {
                if (client instanceof Latchkey latchkey) {
                    Protection protection = latchkey.protection();
                    unreplicated.addAll(protection.unreplicated());
                    missing.addAll(protection.missing());
                    latchkey.ping();
                    suspended.putAll(latchkey.suspendedSales());
                } else {
                    var unused = client.lock("latchkey-health").isLocked();
                }
            } catch (LatchkeyException | IllegalStateException e) {
                details.putIfAbsent("error", String.valueOf(e.getMessage()));
            }
        }
        ledger.ifPresent(watch -> addSales(details, "lostSales", watch, LedgerStatus.State::isLoss));
        boolean up = details.isEmpty() && suspended.isEmpty();
        if (!suspended.isEmpty()) {
            details.put("suspendedSaleCount", suspended.size());
            details.put("suspendedSales", firstOf(suspended));
        }
        if (!unreplicated.isEmpty()) {
            details.put("unreplicatedPrimaries", unreplicated);
        }
        if (!missing.isEmpty()) {
            details.put("missingProtections", missing);
        }
        ledger.ifPresent(watch -> addSales(details, "unrecordedSales", watch, state -> !state.isLoss()));
        ledger.flatMap(LedgerWatch::failure).ifPresent(failure -> details.put("ledgerError", failure));
        return new HealthReport(up, details);
    }

    /** Adds the sales at which the ledger has stopped in one of these states, if there are any. */
    private static void addSales(
            Map<String, Object> details, String detail, LedgerWatch watch, Predicate<LedgerStatus.State> wanted) {
        SortedMap<String, String> reasons = new TreeMap<>();
        watch.statuses()
                .forEach((sale, status) -> status.stoppedReason()
                        .filter(unused -> wanted.test(status.state()))
                        .ifPresent(reason -> reasons.put(sale, reason)));
        if (!reasons.isEmpty()) {
            details.put(detail, firstOf(reasons));
        }
    }

    private static Map<String, String> firstOf(SortedMap<String, String> reasons) {
        Map<String, String> first = new LinkedHashMap<>();
        reasons.entrySet().stream().limit(MAX_SALES_NAMED).forEach(sale -> first.put(sale.getKey(), sale.getValue()));
        return first;
    }
}

package dev.latchkey.spring;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.Protection;
import dev.latchkey.lock.Locks;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What the health indicator says, in terms that both generations of Spring Boot can show. It is down if a client cannot
 * work or a sale is suspended. A protection that a client works without is only a detail, since the shop still sells.
 */
record HealthReport(boolean up, Map<String, Object> details) {
    /** A restart can suspend every sale at once. */
    private static final int MAX_SALES_NAMED = 20;

    static HealthReport of(List<Locks> clients) {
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
        return new HealthReport(up, details);
    }

    private static Map<String, String> firstOf(SortedMap<String, String> reasons) {
        Map<String, String> first = new LinkedHashMap<>();
        reasons.entrySet().stream().limit(MAX_SALES_NAMED).forEach(sale -> first.put(sale.getKey(), sale.getValue()));
        return first;
    }
}

package dev.latchkey.lab.chaos.checker;

import dev.latchkey.lab.chaos.checker.Operation.Kind;
import dev.latchkey.lab.chaos.checker.Operation.Result;
import dev.latchkey.lab.chaos.checker.Violation.Rule;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.StockLevel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Compares what the buyers were told with what the sale and its ledger hold in the end. A call that was written off binds
 * the sale no more, and a displaced order may end as its recovery left it.
 */
final class StockRules {
    /** Where an order ends if this is the last call that takes effect. Every hold has run out by the audit. */
    private static final Map<Kind, OrderState> ENDS = Map.of(
            Kind.BUY, OrderState.SOLD,
            Kind.RESERVE, OrderState.EXPIRED,
            Kind.CONFIRM, OrderState.SOLD,
            Kind.CANCEL, OrderState.CANCELLED,
            Kind.REFUND, OrderState.REFUNDED);

    private final History history;
    private final Audit audit;
    private final Set<Operation> writtenOff;
    private final Violation.Sink violations;

    StockRules(History history, Violation.Sink violations) {
        this.history = history;
        this.audit = history.audit();
        this.writtenOff = history.writtenOff();
        this.violations = violations;
    }

    /** Takes each subject's operations in the order of their starts. One thread makes all calls of an order. */
    void check(Map<String, List<Operation>> bySubject) {
        Set<String> displaced = history.displaced();
        Map<String, OrderState> states = new HashMap<>();
        audit.orders().forEach(order -> states.put(order.id(), order.state()));
        Set<String> ids = new TreeSet<>(bySubject.keySet());
        ids.addAll(states.keySet());
        List<Operation> sales = new ArrayList<>();
        for (String id : ids) {
            OrderState state = states.get(id);
            if (displaced.contains(id) && (state == OrderState.REFUNDED || state == OrderState.CANCELLED)) {
                continue;
            }
            List<Operation> calls = bySubject.getOrDefault(id, List.of()).stream()
                    .filter(call -> ENDS.containsKey(call.kind()))
                    .toList();
            checkOrder(id, calls, state);
            if (!leadsTo(calls, OrderState.REFUNDED)) {
                calls.stream().filter(this::isSale).findFirst().ifPresent(sales::add);
            }
        }
        checkOversold(sales);
        checkUnique(audit.placed(), bySubject);
        checkUnique(audit.orders().stream().map(Audit.Entry::id).toList(), bySubject);
        checkLevels();
        Audit.Ledger ledger = audit.ledger();
        if (ledger != null) {
            checkContained("Redis", audit.levels(), ledger.levels());
            checkContained("the ledger", ledger.levels(), audit.levels());
            checkContained("Redis", audit.orders(), ledger.orders());
            checkContained("the ledger", ledger.orders(), audit.orders());
        }
    }

    private void checkOrder(String id, List<Operation> calls, @Nullable OrderState state) {
        int lastAccepted = calls.stream().map(this::binds).toList().lastIndexOf(true);
        if (state == null ? lastAccepted < 0 : leadsTo(calls.subList(Math.max(lastAccepted, 0), calls.size()), state)) {
            return;
        }
        String summary = "order " + id + " ended " + (state == null ? "missing" : state.name());
        if (state == null || leadsTo(calls, state)) {
            violations.add(Rule.NO_LOST_ORDER, summary + ", though a call that changes that was accepted", calls);
        } else {
            violations.add(Rule.REFUSALS_CHANGE_NOTHING, summary + " by a call that was refused or never made", calls);
        }
    }

    /** Counts by what the buyers were told, whatever Redis has. */
    private void checkOversold(List<Operation> sales) {
        unitsBySku(sales.stream().map(Operation::lines).toList()).forEach((sku, units) -> {
            long total = audit.loaded().getOrDefault(sku, 0L);
            if (units > total) {
                List<Operation> evidence = sales.stream()
                        .filter(sale ->
                                sale.lines().stream().map(OrderLine::sku).anyMatch(sku::equals))
                        .toList();
                violations.add(
                        Rule.NO_UNIT_SOLD_TWICE, units + " of " + total + " units of " + sku + " were sold", evidence);
            }
        });
    }

    private void checkUnique(List<String> ids, Map<String, List<Operation>> bySubject) {
        Set<String> seen = new HashSet<>();
        for (String id : ids) {
            if (!seen.add(id)) {
                List<Operation> calls = bySubject.getOrDefault(id, List.of());
                violations.add(Rule.NO_DOUBLED_ORDER, "order " + id + " was placed more than once", calls);
            }
        }
    }

    private void checkLevels() {
        for (Operation look : history.operations()) {
            if (look.level() != null && !addsUp(look.level())) {
                violations.add(Rule.LEVELS_ADD_UP, "a client saw " + look.level(), List.of(look));
            }
        }
        Map<String, Long> sold = unitsBySku(audit.orders().stream()
                .filter(order -> order.state() == OrderState.SOLD)
                .map(Audit.Entry::lines)
                .toList());
        audit.loaded().forEach((sku, total) -> {
            long units = sold.getOrDefault(sku, 0L);
            StockLevel expected = new StockLevel(sku, total, total - units, 0, units);
            List<StockLevel> found =
                    audit.levels().stream().filter(it -> it.sku().equals(sku)).toList();
            if (!found.contains(expected) || !addsUp(expected)) {
                String summary = "the orders add up to " + expected + ", and the sale has " + found;
                violations.add(Rule.LEVELS_ADD_UP, summary, List.of());
            }
        });
    }

    private <T> void checkContained(String side, List<T> rows, List<T> otherRows) {
        Set<T> others = new HashSet<>(otherRows);
        rows.stream()
                .filter(row -> !others.contains(row))
                .forEach(row -> violations.add(Rule.LEDGER_AGREES, "only " + side + " has " + row, List.of()));
    }

    private boolean binds(Operation call) {
        return call.result() == Result.OK && !writtenOff.contains(call);
    }

    /** Whether this call told a buyer that the units are theirs to keep. */
    private boolean isSale(Operation call) {
        return binds(call) && ENDS.get(call.kind()) == OrderState.SOLD;
    }

    private static boolean leadsTo(List<Operation> calls, OrderState state) {
        return calls.stream()
                .filter(call -> call.mayHaveApplied() || foundItsHoldExpired(call))
                .anyMatch(call -> ENDS.get(call.kind()) == state);
    }

    /** A reserve whose reply was lost is sent again, and a short hold can have run out by then. The caller is told so. */
    private static boolean foundItsHoldExpired(Operation call) {
        return call.kind() == Kind.RESERVE && call.remark().equals(OrderState.EXPIRED.name());
    }

    private static Map<String, Long> unitsBySku(List<List<OrderLine>> orders) {
        Map<String, Long> units = new TreeMap<>();
        orders.forEach(lines -> lines.forEach(line -> units.merge(line.sku(), line.quantity(), Long::sum)));
        return units;
    }

    private boolean addsUp(StockLevel level) {
        return level.available() >= 0
                && level.held() >= 0
                && level.sold() >= 0
                && level.total() == level.available() + level.held() + level.sold()
                && Long.valueOf(level.total()).equals(audit.loaded().get(level.sku()));
    }
}

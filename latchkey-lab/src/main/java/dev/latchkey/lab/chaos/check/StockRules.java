package dev.latchkey.lab.chaos.check;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.latchkey.lab.chaos.check.Operation.Kind;
import dev.latchkey.lab.chaos.check.Operation.Result;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.StockLevel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Compares what the buyers were told with what the sale holds in the end. One thread makes all calls of an order. */
final class StockRules {
    /** Where an order ends if this is the last call that takes effect. Every hold has run out by the audit. */
    private static final Map<Kind, OrderState> ENDS = Map.of(
            Kind.BUY, OrderState.SOLD,
            Kind.RESERVE, OrderState.EXPIRED,
            Kind.CONFIRM, OrderState.SOLD,
            Kind.CANCEL, OrderState.CANCELLED,
            Kind.REFUND, OrderState.REFUNDED);

    private StockRules() {}

    /**
     * Takes each subject's operations in the order of their starts.
     *
     * @param stops their written-off calls bind the sale no more, and their displaced orders may end as they left them
     */
    static List<Finding> check(Map<String, List<Operation>> bySubject, Audit audit, List<Stop> stops) {
        Set<Operation> writtenOff =
                stops.stream().flatMap(stop -> stop.writtenOff().stream()).collect(toSet());
        Set<String> displaced =
                stops.stream().flatMap(stop -> stop.displaced().stream()).collect(toSet());
        Predicate<Operation> binding = call -> call.result() == Result.OK && !writtenOff.contains(call);
        Map<String, OrderState> states = new HashMap<>();
        audit.orders().forEach(order -> states.put(order.id(), order.state()));
        Set<String> ids = new TreeSet<>(bySubject.keySet());
        ids.addAll(states.keySet());
        List<Finding> findings = new ArrayList<>();
        List<Operation> sales = new ArrayList<>();
        for (String id : ids) {
            OrderState state = states.get(id);
            if (displaced.contains(id) && (state == OrderState.REFUNDED || state == OrderState.CANCELLED)) {
                continue;
            }
            List<Operation> calls = bySubject.getOrDefault(id, List.of()).stream()
                    .filter(call -> ENDS.containsKey(call.kind()))
                    .toList();
            checkOrder(id, calls, binding, Optional.ofNullable(state)).ifPresent(findings::add);
            saleOf(calls, binding).ifPresent(sales::add);
        }
        findings.addAll(oversold(sales, audit));
        Stream.concat(
                        repeated(audit.placed().stream()),
                        repeated(audit.orders().stream().map(Audit.Entry::id)))
                .distinct()
                .forEach(id -> findings.add(Finding.of(
                        Rule.NO_DOUBLED_ORDER,
                        "order " + id + " was placed more than once",
                        bySubject.getOrDefault(id, List.of()))));
        bySubject.values().stream().flatMap(List::stream).forEach(look -> {
            if (look.level() != null && !addsUp(look.level(), audit)) {
                findings.add(Finding.of(Rule.LEVELS_ADD_UP, "a client saw " + look.level(), List.of(look)));
            }
        });
        new TreeMap<>(audit.loaded())
                .forEach((sku, total) -> checkLevel(sku, total, audit).ifPresent(findings::add));
        return findings;
    }

    private static Optional<Finding> checkOrder(
            String id, List<Operation> calls, Predicate<Operation> binding, Optional<OrderState> state) {
        int lastAccepted = calls.stream().map(binding::test).toList().lastIndexOf(true);
        if (state.isEmpty()
                ? lastAccepted < 0
                : leadsTo(calls.subList(Math.max(lastAccepted, 0), calls.size()), state.get())) {
            return Optional.empty();
        }
        String summary = "order " + id + " ended " + state.map(OrderState::name).orElse("missing");
        return Optional.of(
                state.isEmpty() || leadsTo(calls, state.get())
                        ? Finding.of(
                                Rule.NO_LOST_ORDER, summary + ", though a call that changes that was accepted", calls)
                        : Finding.of(
                                Rule.REFUSALS_CHANGE_NOTHING,
                                summary + " by a call that was refused or never made",
                                calls));
    }

    /** Returns the call by which a buyer knows that the units are theirs to keep. */
    private static Optional<Operation> saleOf(List<Operation> calls, Predicate<Operation> binding) {
        return leadsTo(calls, OrderState.REFUNDED)
                ? Optional.empty()
                : calls.stream()
                        .filter(binding)
                        .filter(call -> ENDS.get(call.kind()) == OrderState.SOLD)
                        .findFirst();
    }

    /** Counts by what the buyers were told, whatever Redis has. */
    private static List<Finding> oversold(List<Operation> sales, Audit audit) {
        Map<String, Long> sold = new TreeMap<>();
        sales.stream()
                .flatMap(sale -> sale.lines().stream())
                .forEach(line -> sold.merge(line.sku(), line.quantity(), Long::sum));
        List<Finding> findings = new ArrayList<>();
        sold.forEach((sku, units) -> {
            long total = audit.loaded().getOrDefault(sku, 0L);
            if (units > total) {
                findings.add(Finding.of(
                        Rule.NO_UNIT_SOLD_TWICE,
                        units + " of " + total + " units of " + sku + " were sold",
                        sales.stream()
                                .filter(sale -> sale.lines().stream()
                                        .anyMatch(line -> line.sku().equals(sku)))
                                .toList()));
            }
        });
        return findings;
    }

    private static boolean leadsTo(List<Operation> calls, OrderState state) {
        return calls.stream()
                .anyMatch(
                        call -> (call.mayHaveApplied() || foundItsHoldExpired(call)) && ENDS.get(call.kind()) == state);
    }

    /** A reserve whose reply was lost is sent again, and a short hold can have run out by then. The caller is told so. */
    private static boolean foundItsHoldExpired(Operation call) {
        return call.kind() == Kind.RESERVE && call.remark().equals(OrderState.EXPIRED.name());
    }

    private static Stream<String> repeated(Stream<String> ids) {
        return ids.collect(groupingBy(identity(), TreeMap::new, counting())).entrySet().stream()
                .filter(entry -> entry.getValue() > 1)
                .map(Map.Entry::getKey);
    }

    private static Optional<Finding> checkLevel(String sku, long total, Audit audit) {
        long sold = audit.orders().stream()
                .filter(order -> order.state() == OrderState.SOLD)
                .flatMap(order -> order.lines().stream())
                .filter(line -> line.sku().equals(sku))
                .mapToLong(OrderLine::quantity)
                .sum();
        StockLevel expected = new StockLevel(sku, total, total - sold, 0, sold);
        return audit.levels().contains(expected) && addsUp(expected, audit)
                ? Optional.empty()
                : Optional.of(Finding.of(
                        Rule.LEVELS_ADD_UP,
                        "the orders add up to " + expected + ", and the sale has "
                                + audit.levels().stream()
                                        .filter(level -> level.sku().equals(sku))
                                        .toList(),
                        List.of()));
    }

    private static boolean addsUp(StockLevel level, Audit audit) {
        return level.available() >= 0
                && level.held() >= 0
                && level.sold() >= 0
                && level.total() == level.available() + level.held() + level.sold()
                && Long.valueOf(level.total()).equals(audit.loaded().get(level.sku()));
    }
}

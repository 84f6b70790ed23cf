package dev.latchkey.stock;

import static dev.latchkey.stock.OrderState.CANCELLED;
import static dev.latchkey.stock.OrderState.EXPIRED;
import static dev.latchkey.stock.OrderState.HELD;
import static dev.latchkey.stock.OrderState.SOLD;
import static dev.latchkey.stock.Outcome.Status.ACCEPTED;
import static dev.latchkey.stock.Outcome.Status.BUYER_LIMIT;
import static dev.latchkey.stock.Outcome.Status.ID_REUSED;
import static dev.latchkey.stock.Outcome.Status.NOT_OPEN;
import static dev.latchkey.stock.Outcome.Status.SOLD_OUT;
import static dev.latchkey.stock.Outcome.Status.UNKNOWN_ORDER;
import static dev.latchkey.stock.Outcome.Status.UNKNOWN_SKU;
import static dev.latchkey.stock.Outcome.Status.WRONG_STATE;

import dev.latchkey.stock.Outcome.Status;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;

/** A sale in plain Java. It keeps no counters: every level and allowance is added up from the orders. */
final class SaleModel {
    final Map<String, Long> totals = new HashMap<>();
    final Map<String, OrderState> states = new TreeMap<>();
    boolean open = true;
    long buyerLimit = Long.MAX_VALUE;

    private final Map<String, Order> orders = new HashMap<>();
    private final Map<String, Adjustment> adjustments = new HashMap<>();

    private record Adjustment(String sku, long delta) {}

    Outcome place(Order order, OrderState wanted) {
        OrderState state = states.get(order.id());
        if (state == null) {
            return refusal(order).orElseGet(() -> {
                orders.put(order.id(), order);
                return enter(order.id(), wanted);
            });
        } else if (!orders.containsKey(order.id())) {
            return StockFixture.refused(WRONG_STATE, state);
        } else if (!orders.get(order.id()).equals(order)) {
            return StockFixture.refused(ID_REUSED, state);
        }
        return StockFixture.repeated(state == HELD || state == SOLD ? ACCEPTED : obstacle(state), state);
    }

    Outcome move(String id, OrderState from, OrderState to) {
        OrderState state = states.get(id);
        if (state == from || (state == null && to == CANCELLED)) {
            return enter(id, to);
        } else if (state == null) {
            return StockFixture.refused(UNKNOWN_ORDER);
        }
        return state == to ? StockFixture.repeated(ACCEPTED, to) : StockFixture.refused(obstacle(state), state);
    }

    void expire(String id) {
        states.replace(id, HELD, EXPIRED);
    }

    Outcome adjust(String id, String sku, long delta) {
        Adjustment change = new Adjustment(sku, delta);
        boolean repeat = adjustments.containsKey(id);
        if (repeat && !adjustments.get(id).equals(change)) {
            return StockFixture.refused(ID_REUSED);
        } else if (!totals.containsKey(sku)) {
            return StockFixture.refused(UNKNOWN_SKU, sku);
        } else if (!repeat) {
            if (level(sku).available() + delta < 0) {
                return StockFixture.refused(SOLD_OUT, sku);
            }
            adjustments.put(id, change);
            totals.merge(sku, delta, Long::sum);
        }
        return new Outcome(ACCEPTED, Optional.empty(), Optional.empty(), repeat);
    }

    List<StockLevel> levels() {
        return totals.keySet().stream().sorted().map(this::level).toList();
    }

    private Optional<Outcome> refusal(Order order) {
        if (!open) {
            return Optional.of(StockFixture.refused(NOT_OPEN));
        }
        List<Order> own = orders.values().stream()
                .filter(each -> each.buyer().equals(order.buyer()))
                .toList();
        return first(order, UNKNOWN_SKU, line -> !totals.containsKey(line.sku()))
                .or(() -> first(
                        order,
                        SOLD_OUT,
                        line -> line.quantity() > level(line.sku()).available()))
                .or(() -> first(
                        order,
                        BUYER_LIMIT,
                        line -> line.quantity() + units(own, line.sku(), HELD) + units(own, line.sku(), SOLD)
                                > buyerLimit));
    }

    private static Optional<Outcome> first(Order order, Status status, Predicate<OrderLine> fault) {
        return order.lines().stream().filter(fault).findFirst().map(line -> StockFixture.refused(status, line.sku()));
    }

    private StockLevel level(String sku) {
        long held = units(orders.values(), sku, HELD);
        long sold = units(orders.values(), sku, SOLD);
        return new StockLevel(sku, totals.get(sku), totals.get(sku) - held - sold, held, sold);
    }

    private long units(Collection<Order> among, String sku, OrderState state) {
        return among.stream()
                .filter(order -> states.get(order.id()) == state)
                .flatMap(order -> order.lines().stream())
                .filter(line -> line.sku().equals(sku))
                .mapToLong(OrderLine::quantity)
                .sum();
    }

    private Outcome enter(String id, OrderState state) {
        states.put(id, state);
        return StockFixture.accepted(state);
    }

    private static Status obstacle(OrderState state) {
        return state == EXPIRED ? Status.EXPIRED : WRONG_STATE;
    }
}

package dev.latchkey.internal.ledger.tables;

import dev.latchkey.internal.ledger.jdbc.Sql;
import dev.latchkey.internal.stock.format.LevelChange;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The rows that a run of events writes, gathered into one JDBC batch for each statement. A {@code HoldsExtended}
 * event moves every held row, so it may only be the last of the run.
 */
public final class RowChanges {
    /** The SQLSTATE of a broken constraint. An update that matches no row is reported with it, and so counts as refused. */
    private static final String REFUSED = "23000";

    private final long saleId;
    private final List<List<Object>> rules = new ArrayList<>();
    private final List<List<Object>> statuses = new ArrayList<>();
    private final List<List<Object>> newLevels = new ArrayList<>();
    private final List<List<Object>> adjustments = new ArrayList<>();
    private final List<List<Object>> newOrders = new ArrayList<>();
    private final Map<String, Order> contents = new LinkedHashMap<>();
    private final List<List<Object>> replacedContents = new ArrayList<>();
    private final List<List<Object>> extensions = new ArrayList<>();
    private final List<List<Object>> transitions = new ArrayList<>();
    private final List<List<Object>> levelChanges = new ArrayList<>();

    public RowChanges(Position from, List<SaleEvent> events) {
        saleId = from.saleId();
        long seq = from.revision();
        for (SaleEvent event : events) {
            add(event, ++seq);
        }
        LevelChange.of(events).forEach((sku, by) -> {
            List<Long> parts = List.of(by.available(), by.held(), by.sold());
            levelChanges.add(List.of(by.total(), parts, saleId, sku, parts));
        });
    }

    private void add(SaleEvent event, long seq) {
        if (event instanceof SaleEvent.OrderEvent change) {
            addOrder(change, seq);
        } else if (event instanceof SaleEvent.CancelledEarly cancel) {
            newOrders.add(List.of(
                    saleId,
                    cancel.orderId(),
                    seq,
                    Optional.empty(),
                    OrderState.CANCELLED,
                    Optional.empty(),
                    event.time(),
                    event.time()));
        } else if (event instanceof SaleEvent.Loaded loaded) {
            newLevels.add(List.of(saleId, loaded.sku(), loaded.total(), loaded.total()));
        } else if (event instanceof SaleEvent.Adjusted adjusted) {
            adjustments.add(List.of(saleId, adjusted.adjustmentId(), adjusted.sku(), adjusted.delta(), event.time()));
        } else if (event instanceof SaleEvent.StatusChanged changed) {
            statuses.add(List.of(changed.status(), saleId));
        } else if (event instanceof SaleEvent.RulesChanged changed) {
            addRules(changed.rules());
        } else if (event instanceof SaleEvent.Created created) {
            addRules(created.rules());
        } else if (event instanceof SaleEvent.HoldsExtended extended) {
            extensions.add(List.of(extended.by().toMillis(), saleId, OrderState.HELD));
        }
    }

    private void addOrder(SaleEvent.OrderEvent event, long seq) {
        Order order = event.order();
        Instant time = event.time();
        Optional<Instant> deadline = EventText.deadline(event);
        if (event.from().isEmpty()) {
            newOrders.add(List.of(saleId, order.id(), seq, order.buyer(), event.to(), deadline, time, time));
            contents.put(order.id(), order);
            return;
        }
        transitions.add(List.of(event.to(), order.buyer(), deadline, time, saleId, order.id(), event.from()));
        if (event.from().get() == OrderState.CANCELLED) {
            // Only a recovery moves a cancelled order, and it may give the id other lines.
            replacedContents.add(List.of(saleId, order.id()));
            contents.put(order.id(), order);
        }
    }

    private List<List<Object>> lines() {
        List<List<Object>> lines = new ArrayList<>();
        for (Order order : contents.values()) {
            int number = 0;
            for (OrderLine line : order.lines()) {
                lines.add(List.of(saleId, order.id(), ++number, line.sku(), line.quantity()));
            }
        }
        return lines;
    }

    private void addRules(SaleRules changed) {
        Optional<Long> limit = changed.buyerLimit().stream().boxed().findAny();
        rules.add(List.of(limit, changed.opensAt(), changed.closesAt(), saleId));
    }

    /** Rows are inserted before any is updated, and the updates of one order keep their sequence. */
    public void write(Sql sql) throws SQLException {
        sql.batch("UPDATE latchkey_sales SET buyer_limit = ?, opens_at = ?, closes_at = ? WHERE sale_id = ?", rules);
        sql.batch("UPDATE latchkey_sales SET status = ? WHERE sale_id = ?", statuses);
        sql.batch(
                "INSERT INTO latchkey_levels (sale_id, sku, total, available, held, sold) VALUES (?, ?, ?, ?, 0, 0)",
                newLevels);
        sql.batch(
                "INSERT INTO latchkey_adjustments (sale_id, adjustment_id, sku, delta, created_at) VALUES (?, ?, ?, ?, ?)",
                adjustments);
        sql.batch(
                "INSERT INTO latchkey_orders (sale_id, order_id, seq, buyer, state, expires_at, created_at, updated_at)"
                        + " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                newOrders);
        sql.batch("DELETE FROM latchkey_order_lines WHERE sale_id = ? AND order_id = ?", replacedContents);
        sql.batch(
                "INSERT INTO latchkey_order_lines (sale_id, order_id, line_no, sku, quantity) VALUES (?, ?, ?, ?, ?)",
                lines());
        if (!sql.batch(
                "UPDATE latchkey_orders SET state = ?, buyer = ?, expires_at = ?, updated_at = ?"
                        + " WHERE sale_id = ? AND order_id = ? AND state = ?",
                transitions)) {
            throw new SQLException("The order is missing, or is not in the state that the event starts from.", REFUSED);
        }
        if (!sql.batch(
                "UPDATE latchkey_levels SET total = total + ?, available = available + ?, held = held + ?, sold = sold + ?"
                        + " WHERE sale_id = ? AND sku = ? AND available + ? >= 0 AND held + ? >= 0 AND sold + ? >= 0",
                levelChanges)) {
            throw new SQLException("A SKU is missing, or its level would go below zero.", REFUSED);
        }
        String later = switch (sql.dialect()) {
            case H2 -> "DATEADD(MILLISECOND, CAST(? AS BIGINT), expires_at)";
            case POSTGRESQL -> "expires_at + ? * INTERVAL '1 millisecond'";
            case MYSQL -> "TIMESTAMPADD(MICROSECOND, 1000 * ?, expires_at)";
        };
        sql.batch("UPDATE latchkey_orders SET expires_at = " + later + " WHERE sale_id = ? AND state = ?", extensions);
    }
}

package dev.latchkey.internal.ledger.tables;

import dev.latchkey.internal.ledger.jdbc.Sql;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Refund;
import dev.latchkey.stock.SaleEvent;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** What a run of events does to orders, with their lines, amendments and refunds. */
final class OrderRows {
    private final long saleId;
    private final Set<String> touched = new HashSet<>();
    private final Set<String> restored = new HashSet<>();
    private final List<String> newIds = new ArrayList<>();
    private final List<List<Object>> newOrders = new ArrayList<>();

    /** Sorted, so that lines with random ids enter their index page by page. */
    private final Map<String, Order> contents = new TreeMap<>();

    private final List<List<Object>> replacedContents = new ArrayList<>();
    private final List<List<Object>> transitions = new ArrayList<>();
    private final List<List<Object>> refundedLines = new ArrayList<>();
    private final List<List<Object>> liftedBars = new ArrayList<>();
    private final List<List<Object>> bars = new ArrayList<>();
    private final List<List<Object>> extensions = new ArrayList<>();
    private final AmendmentRows amendments;
    private final RefundRows refunds;

    OrderRows(long saleId) {
        this.saleId = saleId;
        this.amendments = new AmendmentRows(saleId);
        this.refunds = new RefundRows(saleId);
    }

    static Optional<String> orderId(SaleEvent event) {
        if (event instanceof SaleEvent.OrderEvent change) {
            return Optional.of(change.order().id());
        } else if (event instanceof SaleEvent.CancelledLate cancel) {
            return Optional.of(cancel.orderId());
        }
        return event instanceof SaleEvent.CancelledEarly cancel ? Optional.of(cancel.orderId()) : Optional.empty();
    }

    static boolean makesOrder(SaleEvent event) {
        return event instanceof SaleEvent.CancelledEarly
                || (event instanceof SaleEvent.OrderEvent change
                        && change.from().isEmpty());
    }

    /**
     * Returns whether {@link #write} would keep this event in its place. An event that makes an order must be the first of
     * its id, one that restores it the only one, and one that extends all holds the last of all.
     */
    boolean canAdd(SaleEvent event) {
        Set<String> conflicting = makesOrder(event) || event instanceof SaleEvent.Restored ? touched : restored;
        return extensions.isEmpty()
                && orderId(event).filter(conflicting::contains).isEmpty();
    }

    List<String> newIds() {
        return newIds;
    }

    void add(SaleEvent event, long seq) {
        orderId(event).ifPresent(touched::add);
        if (event instanceof SaleEvent.OrderEvent change) {
            addOrder(change, seq);
        } else if (event instanceof SaleEvent.CancelledEarly cancel) {
            insert(cancel.orderId(), seq, Optional.empty(), OrderState.CANCELLED, Optional.empty(), 0, event.time());
        } else if (event instanceof SaleEvent.CancelledLate cancel) {
            bars.add(List.of(event.time(), saleId, cancel.orderId()));
        } else if (event instanceof SaleEvent.HoldsExtended extended) {
            extensions.add(List.of(extended.by().toMillis(), saleId, OrderState.HELD));
        }
    }

    private void addOrder(SaleEvent.OrderEvent event, long seq) {
        Order order = event.order();
        Optional<Instant> deadline = EventText.deadline(event);
        Optional<Long> revision = Optional.empty();
        if (event instanceof SaleEvent.Restored restoring) {
            revision = Optional.of(restoring.changes().revision());
            restored.add(order.id());
            setLines(event);
            addRefunded(
                    order, restoring.changes().refunded(), restoring.changes().writtenOff());
            amendments.add(restoring);
            if (event.from().equals(Optional.of(OrderState.CANCELLED))) {
                liftedBars.add(List.of(saleId, order.id())); // This is how a recovery gives the id to another order.
            }
        } else if (event instanceof SaleEvent.Amended amended) {
            revision = Optional.of(amended.revision());
            setLines(event);
            amendments.add(amended);
        } else if (event instanceof SaleEvent.LinesRefunded refunded) {
            Refund refund = refunded.refund();
            refunds.add(seq, refund, event.time());
            addRefunded(order, refund.lines(), refund.restock() ? List.of() : refund.lines());
        } else if (event.from().isEmpty()) {
            setLines(event);
        }
        if (event.from().isEmpty()) {
            insert(
                    order.id(),
                    seq,
                    Optional.of(order.buyer()),
                    event.to(),
                    deadline,
                    revision.orElse(0L),
                    event.time());
        } else {
            transitions.add(List.of(
                    event.to(), order.buyer(), deadline, revision, event.time(), saleId, order.id(), event.from()));
        }
    }

    private void insert(
            String id,
            long seq,
            Optional<String> buyer,
            OrderState state,
            Optional<Instant> deadline,
            long revision,
            Instant time) {
        newIds.add(id);
        newOrders.add(List.of(saleId, id, seq, buyer, state, deadline, revision, time, time));
    }

    private void setLines(SaleEvent.OrderEvent event) {
        Order order = event.order();
        if (contents.put(order.id(), order) == null && event.from().isPresent()) {
            replacedContents.add(List.of(saleId, order.id()));
        }
    }

    private void addRefunded(Order order, List<OrderLine> refunded, List<OrderLine> writtenOff) {
        for (OrderLine line : refunded) {
            long lost = writtenOff.stream()
                    .filter(each -> each.sku().equals(line.sku()))
                    .mapToLong(OrderLine::quantity)
                    .sum();
            refundedLines.add(List.of(line.quantity(), lost, saleId, order.id(), line.sku(), line.quantity()));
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

    /** Rows are inserted before any is updated, and the transitions of one order keep their sequence. */
    void write(Sql sql) throws SQLException {
        sql.insert(
                "latchkey_orders",
                "sale_id, order_id, seq, buyer, state, expires_at, revision, created_at, updated_at",
                newOrders);
        sql.batch("DELETE FROM latchkey_order_lines WHERE sale_id = ? AND order_id = ?", replacedContents);
        sql.insert("latchkey_order_lines", "sale_id, order_id, line_no, sku, quantity", lines());
        amendments.write(sql);
        sql.batch("UPDATE latchkey_orders SET barred = FALSE WHERE sale_id = ? AND order_id = ?", liftedBars);
        if (!sql.batch(
                "UPDATE latchkey_orders SET state = ?, buyer = ?, expires_at = ?, revision = COALESCE(?, revision),"
                        + " updated_at = ? WHERE sale_id = ? AND order_id = ? AND state = ?",
                transitions)) {
            throw new SQLException(
                    "The order is missing, or is not in the state that the event starts from.", RowChanges.REFUSED);
        }
        // A bar's event can outlast its order in Redis, so a ledger that started from a checkpoint may have no row.
        sql.batch("UPDATE latchkey_orders SET barred = TRUE, updated_at = ? WHERE sale_id = ? AND order_id = ?", bars);
        if (!sql.batch(
                "UPDATE latchkey_order_lines SET refunded = refunded + ?, written_off = written_off + ?"
                        + " WHERE sale_id = ? AND order_id = ? AND sku = ? AND refunded + ? <= quantity",
                refundedLines)) {
            throw new SQLException("The order does not have the units that the refund takes back.", RowChanges.REFUSED);
        }
        refunds.write(sql);
        String later = switch (sql.dialect()) {
            case H2 -> "DATEADD(MILLISECOND, CAST(? AS BIGINT), expires_at)";
            case POSTGRESQL -> "expires_at + ? * INTERVAL '1 millisecond'";
            case MYSQL -> "TIMESTAMPADD(MICROSECOND, 1000 * ?, expires_at)";
        };
        sql.batch("UPDATE latchkey_orders SET expires_at = " + later + " WHERE sale_id = ? AND state = ?", extensions);
    }
}

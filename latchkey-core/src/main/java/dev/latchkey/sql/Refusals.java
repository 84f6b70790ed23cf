package dev.latchkey.sql;

import dev.latchkey.stock.SaleEvent;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** The table of events that the database refused. */
final class Refusals {
    private Refusals() {}

    static void record(Sql sql, Position at, SaleEvent event, String reason) throws SQLException {
        sql.update(
                "INSERT INTO latchkey_refused_events (sale_id, seq, event_id, order_id, content, reason) VALUES (?, ?, ?, ?, ?, ?)",
                at.saleId(),
                at.revision(),
                event.id(),
                orderId(event),
                EventText.of(event),
                reason);
    }

    static long count(Sql sql, long saleId) throws SQLException {
        return sql.number("SELECT COUNT(*) FROM latchkey_refused_events WHERE sale_id = ?", saleId);
    }

    static List<RefusedEvent> oldest(Sql sql, long saleId, int limit) throws SQLException {
        return sql.query(
                "SELECT event_id, order_id, content, reason FROM latchkey_refused_events WHERE sale_id = ? ORDER BY sale_id, seq LIMIT ?",
                row -> new RefusedEvent(row.text(), row.optionalText(), row.text(), row.text()),
                saleId,
                limit);
    }

    private static Optional<String> orderId(SaleEvent event) {
        if (event instanceof SaleEvent.OrderEvent change) {
            return Optional.of(change.order().id());
        }
        return event instanceof SaleEvent.CancelledEarly cancel ? Optional.of(cancel.orderId()) : Optional.empty();
    }
}

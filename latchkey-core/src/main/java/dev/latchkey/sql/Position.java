package dev.latchkey.sql;

import dev.latchkey.stock.Page;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleStatus;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import javax.sql.DataSource;

/**
 * How far the ledger has come in one sale, as its row in {@code latchkey_sales} has it.
 *
 * @param revision what writers compare and set. It rises by one for each event, which gives that event's {@code seq},
 *     and it never starts again, as {@code applied} does when a sale is rebuilt
 */
record Position(
        long saleId,
        long revision,
        long applied,
        String firstEventId,
        String lastEventId,
        String digest,
        boolean ended) {
    /** Stands for a sale that has no row yet. */
    static final Position NONE = new Position(0, 0, 0, Page.FIRST, Page.FIRST, "", false);

    static Position read(DataSource database, String sale) {
        return Sql.transaction(database, sql -> read(sql, sale));
    }

    static Position read(Sql sql, String sale) throws SQLException {
        List<Position> rows = sql.query(
                "SELECT sale_id, revision, applied_events, first_event_id, last_event_id, last_event_digest, status"
                        + " FROM latchkey_sales WHERE name = ?",
                row -> new Position(
                        row.number(),
                        row.number(),
                        row.number(),
                        row.text(),
                        row.text(),
                        row.text(),
                        SaleStatus.valueOf(row.text()) == SaleStatus.ENDED),
                sale);
        return rows.isEmpty() ? NONE : rows.get(0);
    }

    /** Returns whether some sale, under whatever name, has this as its last event. */
    static boolean anyIsAt(DataSource database, String eventId) {
        return !Sql.transaction(
                        database,
                        sql -> sql.query(
                                "SELECT name FROM latchkey_sales WHERE last_event_id = ?", Sql.Row::text, eventId))
                .isEmpty();
    }

    /** Gives the sale its row, unless another consumer just has. */
    static void create(DataSource database, String sale) {
        try {
            var unused =
                    Sql.transaction(database, sql -> sql.update("INSERT INTO latchkey_sales (name) VALUES (?)", sale));
        } catch (DatabaseException e) {
            if (e.failure() != SqlFailure.REFUSAL || read(database, sale).equals(NONE)) {
                throw e;
            }
        }
    }

    boolean atStart() {
        return applied == 0;
    }

    boolean isAt(SaleEvent event) {
        return event.id().equals(lastEventId) && EventText.digest(event).equals(digest);
    }

    /** Returns whether the event has a later id than the last one applied. */
    boolean isBefore(SaleEvent event) {
        int byTime = time().compareTo(event.time());
        return atStart() || byTime < 0 || (byTime == 0 && serial(lastEventId) < serial(event.id()));
    }

    /** Returns the time of the last event applied. */
    Instant time() {
        return Instant.ofEpochMilli(atStart() ? 0 : Long.parseLong(lastEventId.substring(0, lastEventId.indexOf('-'))));
    }

    private static long serial(String eventId) {
        return Long.parseLong(eventId.substring(eventId.indexOf('-') + 1));
    }

    /** Returns the same place in the stream, some revisions later. */
    Position skipping(long revisions) {
        return new Position(saleId, revision + revisions, applied, firstEventId, lastEventId, digest, ended);
    }

    Position after(List<SaleEvent> events) {
        String first = atStart() ? events.get(0).id() : firstEventId;
        return at(events.size(), applied + events.size(), first, events.get(events.size() - 1));
    }

    /** Returns a position some revisions later. */
    Position at(long revisions, long count, String first, SaleEvent last) {
        return new Position(saleId, revision + revisions, count, first, last.id(), EventText.digest(last), ended);
    }

    /** Returns false if another writer has moved on. Otherwise the row stays locked until the transaction ends. */
    boolean moveTo(Sql sql, Position next) throws SQLException {
        return sql.update(
                        "UPDATE latchkey_sales SET revision = ?, applied_events = ?, first_event_id = ?, last_event_id = ?,"
                                + " last_event_digest = ? WHERE sale_id = ? AND revision = ?",
                        next.revision,
                        next.applied,
                        next.firstEventId,
                        next.lastEventId,
                        next.digest,
                        saleId,
                        revision)
                == 1;
    }
}

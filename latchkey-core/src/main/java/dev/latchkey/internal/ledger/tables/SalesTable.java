package dev.latchkey.internal.ledger.tables;

import dev.latchkey.internal.ledger.jdbc.Sql;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleStatus;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;

/** The table {@code latchkey_sales}, which has each sale's name and {@link Position}. */
public final class SalesTable {
    /** Leaves room for a time within a name's 256 characters, even if each code point takes two. */
    private static final int NAME_KEPT_CODE_POINTS = 110;

    private SalesTable() {}

    /** The first and the last event that the ledger has applied of a sale. */
    public record AppliedRange(String sale, String firstEventId, String lastEventId) {}

    /** Oldest first. */
    public static List<String> names(DataSource database) {
        return Sql.transaction(
                database, sql -> sql.query("SELECT name FROM latchkey_sales ORDER BY sale_id", Sql.Row::text));
    }

    /** Newest sale first, without those that have no event yet. */
    public static List<AppliedRange> appliedRanges(DataSource database) {
        return Sql.transaction(
                database,
                sql -> sql.query(
                        "SELECT name, first_event_id, last_event_id FROM latchkey_sales WHERE applied_events > 0"
                                + " ORDER BY sale_id DESC",
                        row -> new AppliedRange(row.text(), row.text(), row.text())));
    }

    public static Position position(DataSource database, String sale) {
        return Sql.transaction(database, sql -> position(sql, sale));
    }

    public static Position position(Sql sql, String sale) throws SQLException {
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
        return rows.isEmpty() ? Position.NONE : rows.get(0);
    }

    /** Returns whether some sale, under whatever name, has this as its last event. */
    public static boolean anyIsAt(DataSource database, String eventId) {
        return !Sql.transaction(
                        database,
                        sql -> sql.query(
                                "SELECT name FROM latchkey_sales WHERE last_event_id = ?", Sql.Row::text, eventId))
                .isEmpty();
    }

    /** Gives the sale its row, unless another recorder just has. */
    public static void create(DataSource database, String sale) {
        try {
            var unused =
                    Sql.transaction(database, sql -> sql.update("INSERT INTO latchkey_sales (name) VALUES (?)", sale));
        } catch (DatabaseException e) {
            if (e.kind() != DatabaseException.Kind.REFUSAL
                    || position(database, sale).equals(Position.NONE)) {
                throw e;
            }
        }
    }

    /** Returns false if another writer has moved on. Otherwise the row stays locked until the transaction ends. */
    static boolean move(Sql sql, Position from, Position to) throws SQLException {
        return sql.update(
                        "UPDATE latchkey_sales SET revision = ?, applied_events = ?, first_event_id = ?, last_event_id = ?,"
                                + " last_event_digest = ? WHERE sale_id = ? AND revision = ?",
                        to.revision(),
                        to.applied(),
                        to.firstEventId(),
                        to.lastEventId(),
                        to.digest(),
                        from.saleId(),
                        from.revision())
                == 1;
    }

    /** Waits for a writer that has the row, and returns whether it has moved on. A conflict tells nothing, and gives false. */
    public static boolean isBeingMoved(DataSource database, Position from) {
        try {
            return Sql.transaction(database, sql -> {
                List<Long> revisions = sql.query(
                        "SELECT revision FROM latchkey_sales WHERE sale_id = ? FOR UPDATE",
                        Sql.Row::number,
                        from.saleId());
                sql.rollBack(); // A commit would keep the writer's next batch waiting for the disk.
                return revisions.stream().anyMatch(revision -> revision != from.revision());
            });
        } catch (DatabaseException e) {
            if (e.kind() != DatabaseException.Kind.CONFLICT) {
                throw e;
            }
            return false;
        }
    }

    /** Makes every batch that has been read but not yet written fail its compare-and-set, and returns the new position. */
    public static Position raiseRevision(DataSource database, String sale) {
        return Sql.transaction(database, sql -> {
            sql.update("UPDATE latchkey_sales SET revision = revision + 1 WHERE name = ?", sale);
            return position(sql, sale);
        });
    }

    /** Renames the sale at this position after the time of its purge, and returns the name, unless another has been quicker. */
    public static Optional<String> setAside(DataSource database, Position past, String sale, Instant purgedAt) {
        int kept = Math.min(sale.codePointCount(0, sale.length()), NAME_KEPT_CODE_POINTS);
        String newName = sale.substring(0, sale.offsetByCodePoints(0, kept)) + "@" + purgedAt;
        int renamed = Sql.transaction(
                database,
                sql -> sql.update(
                        "UPDATE latchkey_sales SET name = ?, revision = revision + 1 WHERE sale_id = ? AND name = ?",
                        newName,
                        past.saleId(),
                        sale));
        return renamed == 0 ? Optional.empty() : Optional.of(newName);
    }

    public static void rename(DataSource database, String sale, String newName) {
        var unused = Sql.transaction(database, sql -> {
            if (!position(sql, newName).equals(Position.NONE)) {
                throw new SaleConflictException(
                        "The ledger already has a sale '" + newName + "'. Choose another name.");
            } else if (sql.update(
                            "UPDATE latchkey_sales SET name = ?, revision = revision + 1 WHERE name = ?", newName, sale)
                    == 0) {
                throw new SaleConflictException("The ledger has no sale '" + sale + "'. Check the name.");
            }
            return newName;
        });
    }
}

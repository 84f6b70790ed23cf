package dev.latchkey.internal.ledger.tables;

import dev.latchkey.internal.ledger.jdbc.Dialect;
import dev.latchkey.internal.ledger.jdbc.Sql;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.stock.SaleEvent;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes events into the tables. Every transaction starts by moving the position with compare-and-set, and then writes
 * what the events did, so of two writers with the same batch the second writes nothing.
 *
 * <p>A batch that the database refuses is halved until the event to blame stands alone, and that one is recorded in
 * place of its changes. Whole transactions are tried, not savepoints, so a deferred constraint is found too.
 *
 * <p>Looking for reused ids costs a query, and most sales have none. So a writer looks only in a batch that has been
 * refused, until it has found one, and from then on in every batch. One thread uses it.
 */
public final class BatchWriter {
    /** About as many events as one transaction should have. More would swell an H2 file by the pages that they replace. */
    public static final int BATCH = 2_000;

    /** A database server spends less on each event of a larger batch. */
    private static final int SERVER_BATCH = 10_000;

    private static final Logger LOG = LoggerFactory.getLogger("dev.latchkey.sql.SqlLedger");

    private final DataSource database;
    private final String sale;
    private final BiFunction<Position, List<SaleEvent>, Position> after;
    private boolean hasSeenReuse;
    private int batchSize = BATCH;

    public interface Writes {
        void write(Sql sql) throws SQLException;
    }

    /** Events with their rows, which any thread may work out beforehand. */
    public record Batch(Position from, List<SaleEvent> events, RowChanges changes) {
        public static Batch of(Position from, List<SaleEvent> events) {
            return new Batch(from, events, new RowChanges(from, events));
        }
    }

    /** The function gives the position that some events lead to. */
    public BatchWriter(DataSource database, String sale, BiFunction<Position, List<SaleEvent>, Position> after) {
        this.database = database;
        this.sale = sale;
        this.after = after;
    }

    /** Returns how many events suit this database. It learns which that is from its first batch. */
    public int batchSize() {
        return batchSize;
    }

    /** Returns the new position, or empty if another writer has moved it. */
    public Optional<Position> apply(Position from, List<SaleEvent> events) {
        return apply(Batch.of(from, events));
    }

    public Optional<Position> apply(Batch batch) {
        return apply(batch, hasSeenReuse);
    }

    private Optional<Position> apply(Batch batch, boolean allowsReuse) {
        Position from = batch.from;
        List<SaleEvent> events = batch.events;
        Position to = after.apply(from, events);
        // A recovery's events are in no stream, and Redis did not check them against these levels.
        boolean allowsShortfall = to.applied() == from.applied();
        try {
            return advance(database, from, to, sql -> {
                batchSize = sql.dialect() == Dialect.H2 ? BATCH : SERVER_BATCH;
                hasSeenReuse |= batch.changes.write(sql, allowsReuse, allowsShortfall);
            });
        } catch (DatabaseException e) {
            if (e.kind() != DatabaseException.Kind.REFUSAL) {
                throw e;
            } else if (!allowsReuse) {
                return apply(batch, true);
            } else if (events.size() == 1) {
                return refuse(from, to, events.get(0), String.valueOf(e.getMessage()));
            }
            int half = events.size() / 2;
            return apply(Batch.of(from, events.subList(0, half)), true)
                    .flatMap(middle -> apply(Batch.of(middle, events.subList(half, events.size())), true));
        }
    }

    /** An earlier order of a refused order's id is still set aside, or the refused one's later events would change it. */
    private Optional<Position> refuse(Position from, Position to, SaleEvent event, String reason) {
        Writes record = sql -> RefusedEvents.record(sql, to, event, reason);
        Optional<Position> reached;
        try {
            reached = advance(database, from, to, sql -> {
                if (OrderRows.makesOrder(event)) {
                    new ForgottenRows(sql, to.saleId())
                            .setOrdersAside(OrderRows.orderId(event).stream().toList());
                }
                record.write(sql);
            });
        } catch (DatabaseException e) {
            if (e.kind() != DatabaseException.Kind.REFUSAL) {
                throw e;
            }
            reached = advance(database, from, to, record); // A user's foreign key can refuse the setting aside.
        }
        if (reached.isPresent()) {
            LOG.error(
                    "The ledger goes on without event {} of sale '{}'; see latchkey_refused_events. {}",
                    event.id(),
                    sale,
                    reason);
        }
        return reached;
    }

    /** Moves the position and writes, or returns empty if another writer has moved it. */
    public static Optional<Position> advance(DataSource database, Position from, Position to, Writes writes) {
        return Sql.transaction(database, sql -> {
            if (!SalesTable.move(sql, from, to)) {
                return Optional.empty();
            }
            writes.write(sql);
            return Optional.of(to);
        });
    }
}

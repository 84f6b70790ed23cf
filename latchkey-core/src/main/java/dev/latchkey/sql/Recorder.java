package dev.latchkey.sql;

import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies one sale's events into the tables, a batch at a time, on one thread.
 *
 * <p>Every transaction starts by moving the position with compare-and-set, and then writes what the events in between
 * did. So the tables always show the sale as of the position, whoever crashes, and of two recorders with the same batch
 * the second writes nothing. Each step starts from the stored position, which also settles a commit that got no answer.
 *
 * <p>A batch that the database refuses is halved until the event to blame stands alone, and that one is recorded in
 * place of its changes. Whole transactions are tried, not savepoints, so a deferred constraint is found too.
 */
final class Recorder {
    private static final Logger LOG = LoggerFactory.getLogger(SqlLedger.class);
    private static final int BATCH = 2_000;
    private static final int CONFLICT_TRIES = 10;

    /** A failover, or the late call of a recorder that then died, can set the group back. */
    private static final long MARK_AGAIN_NANOS = Duration.ofSeconds(5).toNanos();

    private final DataSource database;
    private final String group;
    private final Sale sale;

    private @Nullable String marked;
    private long markedAtNanos;

    Recorder(DataSource database, String group, Sale sale) {
        this.database = database;
        this.group = group;
        this.sale = Objects.requireNonNull(sale, "The sale is null.");
    }

    /** Makes a purge wait from now on, without needing the database. */
    void holdUpPurge() {
        if (marked == null) {
            mark(Page.FIRST);
        }
    }

    /** Returns once the events that the sale has now are in the tables. */
    void catchUp() {
        OptionalLong target = OptionalLong.empty();
        for (Backlog done = step(); !done.events().isEmpty(); done = step()) {
            if (target.isEmpty()) {
                target = OptionalLong.of(sale.info().events());
            } else if (done.position().applied() >= target.getAsLong()) {
                return;
            }
        }
    }

    /** Applies one batch, unless another recorder is quicker, and returns it. */
    Backlog step() {
        for (int tries = 1; ; tries++) {
            try {
                return tryStep();
            } catch (DatabaseException e) {
                if (e.failure() != SqlFailure.CONFLICT || tries == CONFLICT_TRIES) {
                    throw e;
                }
            } catch (LedgerStoppedException e) {
                if (e.state() != LedgerStatus.State.SALE_MISSING && !Page.FIRST.equals(marked)) {
                    mark(Page.FIRST); // Only once, so that the operator can remove the group and purge.
                }
                throw e;
            }
        }
    }

    private Backlog tryStep() {
        Backlog backlog = Backlog.read(database, sale, BATCH);
        mark(backlog.position().lastEventId());
        if (backlog.position().equals(Position.NONE)) {
            Position.create(database, sale.name());
        } else if (!backlog.events().isEmpty()) {
            apply(backlog.position(), backlog.events()).ifPresent(reached -> mark(reached.lastEventId()));
        }
        return backlog;
    }

    /** Returns the new position, or empty if another writer has moved it. */
    private Optional<Position> apply(Position from, List<SaleEvent> events) {
        Position to = from.after(events);
        Changes changes = new Changes(from, events);
        try {
            return advance(from, to, changes::write);
        } catch (DatabaseException e) {
            if (e.failure() != SqlFailure.REFUSAL) {
                throw e;
            } else if (events.size() == 1) {
                return refuse(from, to, events.get(0), String.valueOf(e.getMessage()));
            }
            int half = events.size() / 2;
            return apply(from, events.subList(0, half))
                    .flatMap(middle -> apply(middle, events.subList(half, events.size())));
        }
    }

    private Optional<Position> refuse(Position from, Position to, SaleEvent event, String reason) {
        Optional<Position> reached = advance(from, to, sql -> Refusals.record(sql, to, event, reason));
        if (reached.isPresent()) {
            LOG.error(
                    "The ledger goes on without event {} of sale '{}'; see latchkey_refused_events. {}",
                    event.id(),
                    sale.name(),
                    reason);
        }
        return reached;
    }

    private interface Writes {
        void write(Sql sql) throws SQLException;
    }

    private Optional<Position> advance(Position from, Position to, Writes writes) {
        return Sql.transaction(database, sql -> {
            if (!from.moveTo(sql, to)) {
                return Optional.empty();
            }
            writes.write(sql);
            return Optional.of(to);
        });
    }

    private void mark(String eventId) {
        if (!eventId.equals(marked) || System.nanoTime() - markedAtNanos > MARK_AGAIN_NANOS) {
            sale.markHandled(group, eventId);
            marked = eventId;
            markedAtNanos = System.nanoTime();
        }
    }
}

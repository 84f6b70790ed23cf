package dev.latchkey.sql;

import dev.latchkey.internal.stock.LedgerLink;
import dev.latchkey.internal.stock.Moments;
import dev.latchkey.stock.Sale;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Copies one sale's events into the tables, a batch at a time, on one thread.
 *
 * <p>The tables always show the sale as of the stored position, whoever crashes; see {@link BatchWriter}. Each step starts
 * from that position, which also settles a commit that got no answer.
 */
final class Recorder {
    private static final int CONFLICT_TRIES = 10;

    /** Stands for a mark that claims no position. */
    private static final String JOINED = "joined";

    private final DataSource database;
    private final LedgerLink link;
    private final BatchWriter writer;
    private final Sale sale;

    private @Nullable String marked;

    Recorder(DataSource database, String group, Sale sale) {
        this.database = database;
        this.sale = Objects.requireNonNull(sale, "The sale is null.");
        this.link = new LedgerLink(sale, group);
        this.writer = new BatchWriter(database, sale.name(), Position::after);
    }

    Sale sale() {
        return sale;
    }

    /** Suspends those of one ledger's sales that have lost events, far sooner than a step for each would. */
    static void speakUp(DataSource database, Map<String, Recorder> recorders) {
        List<Optional<LedgerLink.Claim>> claims = Sql.transaction(
                database,
                sql -> sql.query(
                        "SELECT name, first_event_id, last_event_id FROM latchkey_sales WHERE applied_events > 0"
                                + " ORDER BY sale_id DESC",
                        row -> {
                            Recorder recorder = recorders.get(row.text());
                            return recorder == null
                                    ? Optional.empty()
                                    : Optional.of(new LedgerLink.Claim(recorder.link, row.text(), row.text()));
                        }));
        LedgerLink.checkAll(claims.stream().flatMap(Optional::stream).toList());
    }

    /** Makes a purge wait from now on, without needing the database. */
    void holdUpPurge() {
        if (marked == null) {
            join();
        }
    }

    /** Returns once the events that the sale has now are in the tables. */
    void catchUp() {
        OptionalLong target = OptionalLong.empty();
        for (Backlog done = step(); !done.events().isEmpty(); done = step()) {
            if (target.isEmpty()) {
                target = OptionalLong.of(Moments.overview(sale).info().events());
            } else if (done.position().applied() >= target.getAsLong()) {
                return;
            }
        }
    }

    /**
     * Returns whether a step would find nothing to do, and writes nothing if so. It also renews the mark, which a
     * failover or the late call of a recorder that then died can set back.
     */
    boolean isCaughtUp() {
        Backlog backlog = Backlog.peek(database, sale, link);
        boolean caughtUp =
                backlog.events().isEmpty() && backlog.position().lastEventId().equals(marked);
        if (caughtUp) {
            mark(backlog.position().lastEventId());
        }
        return caughtUp;
    }

    /** Applies one batch, unless another recorder is quicker, and returns it. */
    Backlog step() {
        for (int tries = 1; ; tries++) {
            try {
                return tryStep(tries == CONFLICT_TRIES);
            } catch (DatabaseException e) {
                if (e.failure() != SqlFailure.CONFLICT || tries == CONFLICT_TRIES) {
                    throw e;
                }
            } catch (LedgerStoppedException e) {
                if (e.state() != LedgerStatus.State.SALE_MISSING && !JOINED.equals(marked)) {
                    join(); // Only once, so that the operator can remove the group and purge.
                }
                throw e;
            }
        }
    }

    /** The mark comes last, so that the ledger advances even while Redis refuses it. */
    private Backlog tryStep(boolean isLastTry) {
        Backlog backlog = Backlog.read(database, sale, link, BatchWriter.BATCH);
        Optional<Position> reached = Optional.of(backlog.position());
        try {
            if (backlog.position().equals(Position.NONE)) {
                holdUpPurge();
                Position.create(database, sale.name());
                return backlog;
            } else if (!backlog.events().isEmpty()) {
                reached = writer.apply(backlog.position(), backlog.nextBatch());
            }
        } catch (DatabaseException e) {
            if (e.failure() != SqlFailure.CONFLICT || isLastTry) {
                link.stalled(backlog.position().revision(), String.valueOf(e.getMessage()));
            }
            throw e;
        }
        mark(reached.orElse(backlog.position()).lastEventId());
        return backlog;
    }

    private void join() {
        link.join();
        marked = JOINED;
    }

    /** On a suspended sale the mark also says that this ledger knows no more than Redis, which a resume waits for. */
    private void mark(String eventId) {
        if (eventId.equals(marked) && !link.saleWasSuspended()) {
            link.isStillAt(eventId);
        } else {
            link.reached(eventId);
            marked = eventId;
        }
    }
}

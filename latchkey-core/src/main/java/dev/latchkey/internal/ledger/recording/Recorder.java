package dev.latchkey.internal.ledger.recording;

import dev.latchkey.internal.ledger.tables.BatchWriter;
import dev.latchkey.internal.ledger.tables.Position;
import dev.latchkey.internal.ledger.tables.SalesTable;
import dev.latchkey.internal.stock.RedisSale;
import dev.latchkey.internal.stock.recovery.LedgerReports;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.LedgerStoppedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Copies one sale's events into the tables, a batch at a time, on one thread.
 *
 * <p>The tables always show the sale as of the stored position, whoever crashes; see {@link BatchWriter}. Each step starts
 * from that position, so a commit that got no answer needs no special care.
 */
public final class Recorder {
    private static final int CONFLICT_TRIES = 10;

    /** The value of {@link #reported} after joining, which reports no position. */
    private static final String JOINED = "joined";

    private final DataSource database;
    private final LedgerReports reports;
    private final BatchWriter writer;
    private final RedisSale sale;

    /** The position that Redis was last told, or null if it has been told nothing. */
    private @Nullable String reported;

    public Recorder(DataSource database, String group, RedisSale sale) {
        this.database = database;
        this.sale = sale;
        this.reports = sale.ledgerReports(group);
        this.writer = new BatchWriter(database, sale.name(), Position::after);
    }

    RedisSale sale() {
        return sale;
    }

    /**
     * Has Redis check the last applied event of all these sales, and suspend those that lack it. This takes a few round
     * trips, where a step for each sale would take several each.
     *
     * @param recorders by the name of their sale
     */
    static void checkForLosses(DataSource database, Map<String, Recorder> recorders) {
        List<LedgerReports.Applied> applied = new ArrayList<>();
        for (SalesTable.AppliedRange range : SalesTable.appliedRanges(database)) {
            Recorder recorder = recorders.get(range.sale());
            if (recorder != null) {
                applied.add(new LedgerReports.Applied(recorder.reports, range.firstEventId(), range.lastEventId()));
            }
        }
        LedgerReports.checkAll(applied);
    }

    /** Makes a purge wait from now on, without needing the database. */
    public void holdUpPurge() {
        if (reported == null) {
            join();
        }
    }

    /** Returns once the events that the sale has now are in the tables. */
    public void catchUp() {
        Optional<String> target =
                Optional.empty(); // An id, since a sale that has lost its meta undercounts its events.
        for (PendingEvents done = step(); !done.events().isEmpty(); done = step()) {
            if (target.isEmpty()) {
                target = Optional.of(sale.reads().snapshot().lastEventId());
            } else if (!done.position().isBefore(target.get())) {
                return;
            }
        }
    }

    /**
     * Returns whether a step would find nothing to do, and writes nothing if so. It also reports the position again,
     * since a failover, or a late call from a recorder that has died, can set it back in Redis.
     */
    boolean isCaughtUp() {
        PendingEvents pending = PendingEvents.peek(database, sale, reports);
        boolean caughtUp =
                pending.events().isEmpty() && pending.position().lastEventId().equals(reported);
        if (caughtUp) {
            report(pending.position().lastEventId());
        }
        return caughtUp;
    }

    /** Applies one batch, unless another recorder is quicker, and returns it. */
    PendingEvents step() {
        for (int tries = 1; ; tries++) {
            try {
                return tryStep(tries == CONFLICT_TRIES);
            } catch (DatabaseException e) {
                if (e.kind() != DatabaseException.Kind.CONFLICT || tries == CONFLICT_TRIES) {
                    throw e;
                }
            } catch (LedgerStoppedException e) {
                if (e.state() != LedgerStatus.State.SALE_MISSING && !JOINED.equals(reported)) {
                    join(); // Only once, so that the operator can remove the group and purge.
                }
                throw e;
            }
        }
    }

    /** The position is reported last, so that the ledger advances even while Redis refuses writes. */
    private PendingEvents tryStep(boolean isLastTry) {
        PendingEvents pending = PendingEvents.read(database, sale, reports, BatchWriter.BATCH);
        Optional<Position> reached = Optional.of(pending.position());
        try {
            if (pending.position().equals(Position.NONE)) {
                holdUpPurge();
                SalesTable.create(database, sale.name());
                return pending;
            } else if (pending.needsCheckpoint()) {
                join(); // Redis may have a later position of this group, from before the database went back.
                reached = new CheckpointLoader(sale, reports).load(database, pending.position());
            } else if (!pending.events().isEmpty()) {
                reached = writer.apply(pending.position(), pending.events());
            }
        } catch (DatabaseException e) {
            if (e.kind() != DatabaseException.Kind.CONFLICT || isLastTry) {
                reports.stalled(pending.position().revision(), String.valueOf(e.getMessage()));
            }
            throw e;
        }
        report(reached.orElse(pending.position()).lastEventId());
        return pending;
    }

    private void join() {
        reports.join();
        reported = JOINED;
    }

    /** On a suspended sale the report also says that this ledger knows no more than Redis, which a resume waits for. */
    private void report(String eventId) {
        if (eventId.equals(reported) && !reports.saleWasSuspended()) {
            reports.isStillAt(eventId);
        } else {
            reports.reached(eventId);
            reported = eventId;
        }
    }
}

package dev.latchkey.internal.ledger.recording;

import dev.latchkey.internal.ledger.tables.BatchWriter;
import dev.latchkey.internal.ledger.tables.BatchWriter.Batch;
import dev.latchkey.internal.ledger.tables.Position;
import dev.latchkey.internal.ledger.tables.SalesTable;
import dev.latchkey.internal.stock.RedisSale;
import dev.latchkey.internal.stock.recovery.LedgerReports;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.LedgerStoppedException;
import dev.latchkey.stock.NoSuchSaleException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Copies one sale's events into the tables, a batch at a time, on one thread.
 *
 * <p>The tables always show the sale as of the stored position, whoever crashes; see {@link BatchWriter}. Each step starts
 * from that position, so a commit that got no answer needs no special care.
 *
 * <p>With a backlog, a step goes on for several batches, and a {@link ReadAhead} fetches each while the one before is
 * written. Nothing that was read outlasts the step.
 */
public final class Recorder {
    /** A batch of this many events shows a backlog. */
    private static final int BACKLOG = 1_500;

    /** A step reports only at its end, and a ledger that does not report holds up the retention and counts as stalled. */
    private static final long REPORT_EVERY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final int CONFLICT_TRIES = 10;

    /** The value of {@link #reported} after joining, which reports no position. */
    private static final String JOINED = "joined";

    private final DataSource database;
    private final LedgerReports reports;
    private final BatchWriter writer;
    private final RedisSale sale;

    /** The position that Redis was last told, or null if it has been told nothing. */
    private @Nullable String reported;

    /** The position that was last seen, while another recorder is taken to be at work on the sale. */
    private @Nullable Position overtakenAt;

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
        if (step(position -> false).events().isEmpty()) {
            return;
        }
        String target = lastEventId();
        PendingEvents done;
        do {
            long endNanos = System.nanoTime() + REPORT_EVERY_NANOS;
            done = step(position -> position.isBefore(target) && System.nanoTime() - endNanos < 0);
        } while (!done.events().isEmpty() && done.position().isBefore(target));
    }

    /** An id, since a sale that has lost its meta undercounts its events. */
    private String lastEventId() {
        try {
            return sale.reads().snapshot().lastEventId();
        } catch (NoSuchSaleException e) {
            var unused = step(position -> false); // It reports a loss, and tells it from a purge.
            throw e;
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

    boolean wasOvertaken() {
        return overtakenAt != null;
    }

    /**
     * Returns whether another recorder was quicker at the last step, and is still moving on. A step would
     * then only read the same events and lose again. A look finds a loss as a step does.
     */
    boolean isStillOvertaken() {
        Position before = overtakenAt;
        overtakenAt = null;
        if (before != null) {
            Position now = PendingEvents.peek(database, sale, reports).position();
            boolean hasMoved = now.revision() != before.revision() || SalesTable.isBeingMoved(database, now);
            overtakenAt = hasMoved ? now : null;
        }
        return wasOvertaken();
    }

    /**
     * Applies one batch or more, unless another recorder is quicker, and returns the last.
     *
     * @param goesOnFrom whether to take a further batch of a backlog, from this position
     */
    PendingEvents step(Predicate<Position> goesOnFrom) {
        for (int tries = 1; ; tries++) {
            try {
                return tryStep(goesOnFrom, tries == CONFLICT_TRIES);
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
    private PendingEvents tryStep(Predicate<Position> goesOnFrom, boolean isLastTry) {
        PendingEvents pending = PendingEvents.read(database, sale, reports, writer.batchSize());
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
                Optional<Batch> next = Optional.of(Batch.of(pending.position(), pending.events()));
                while (next.isPresent()) {
                    Batch batch = next.get();
                    pending = new PendingEvents(batch.from(), batch.events(), false);
                    Optional<ReadAhead> ahead = readAhead(pending, goesOnFrom);
                    reached = writer.apply(batch);
                    next = reached.flatMap(unused -> ahead).flatMap(ReadAhead::await);
                }
                overtakenAt = reached.isEmpty() ? pending.position() : null;
            }
        } catch (DatabaseException e) {
            if (e.kind() != DatabaseException.Kind.CONFLICT || isLastTry) {
                reports.stalled(pending.position().revision(), String.valueOf(e.getMessage()));
            }
            throw e;
        }
        try {
            report(reached.orElse(pending.position()).lastEventId());
        } catch (NoSuchSaleException e) {
            if (pending.events().isEmpty()) {
                throw e;
            }
            // The sale went while the batch was written. Another step follows, and tells a loss from a purge.
        }
        return pending;
    }

    private Optional<ReadAhead> readAhead(PendingEvents pending, Predicate<Position> goesOnFrom) {
        if (pending.events().size() < BACKLOG) {
            return Optional.empty();
        }
        int wanted = writer.batchSize();
        return Optional.of(pending.position().after(pending.events()))
                .filter(goesOnFrom)
                .map(next -> new ReadAhead(next, () -> PendingEvents.readAhead(next, sale, reports, wanted)));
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

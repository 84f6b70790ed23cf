package dev.latchkey.internal.ledger.recording;

import dev.latchkey.internal.ledger.tables.Position;
import dev.latchkey.internal.ledger.tables.SalesTable;
import dev.latchkey.internal.stock.RedisSale;
import dev.latchkey.internal.stock.recovery.LedgerReports;
import dev.latchkey.internal.stock.recovery.RecoveryReader;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.LedgerStoppedException;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleSuspendedException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import javax.sql.DataSource;

/**
 * The events that the ledger has yet to apply, checked to follow its position with none missing.
 *
 * <p>Every read starts with the last event of the read before, and the first with the last one applied. So a failover
 * is noticed even if it falls between two reads of one batch.
 *
 * @param events empty if the ledger has caught up
 * @param needsCheckpoint whether the retention has removed the next events. Then {@code events} are not to be applied
 */
public record PendingEvents(Position position, List<SaleEvent> events, boolean needsCheckpoint) {
    /** Each read is bounded in bytes, so this bounds the memory of a batch of large carts. */
    private static final int MOST_READS = 10;

    /** A follower notices no loss while it writes, so a batch may take no longer than this many new rows do. */
    private static final int MOST_ROWS = 20_000;

    /** What an event costs that takes a statement of its own, as all but new orders do. */
    private static final int ROWS_PER_STATEMENT = 10;

    /** Redis does not continue the ledger's history. It is reported only if the position has not moved meanwhile. */
    private static final class Gap extends Exception {
        private static final long serialVersionUID = 1L;

        final LedgerStatus.State state;

        /** Whether Redis has another event under the id of the last one applied. */
        final boolean eventDiffers;

        Gap(LedgerStatus.State state, String message, boolean eventDiffers) {
            super(message);
            this.state = state;
            this.eventDiffers = eventDiffers;
        }
    }

    /**
     * Reads once, and then on until it has the wanted number of events, or all, or as many as a batch may hold. A loss
     * that it finds suspends the sale.
     *
     * @throws LedgerStoppedException if Redis lacks the last event applied
     * @throws NoSuchSaleException if Redis lacks a sale that the ledger does not know, or that was purged
     */
    static PendingEvents read(DataSource database, RedisSale sale, LedgerReports reports, int wanted) {
        return read(database, sale, reports, wanted, sale.reads()::events);
    }

    /** As {@link #read}, for a caller that only asks whether there are events, and will apply none. */
    public static PendingEvents peek(DataSource database, RedisSale sale, LedgerReports reports) {
        return read(database, sale, reports, 0, sale.reads()::peekEvents);
    }

    /**
     * Reads on from a position that is about to be stored. It returns only events that simply follow, and none after a gap,
     * since only a stored position may report a loss.
     */
    static List<SaleEvent> readAhead(Position position, RedisSale sale, LedgerReports reports, int wanted) {
        try {
            PendingEvents pending = after(position, sale, reports, wanted, sale.reads()::events);
            return pending.needsCheckpoint ? List.of() : pending.events;
        } catch (Gap gap) {
            return List.of();
        }
    }

    private static PendingEvents read(
            DataSource database,
            RedisSale sale,
            LedgerReports reports,
            int wanted,
            Function<String, Page<SaleEvent>> pages) {
        Position position = SalesTable.position(database, sale.name());
        while (true) {
            try {
                return after(position, sale, reports, wanted, pages);
            } catch (Gap gap) {
                Position now = SalesTable.position(database, sale.name());
                if (now.equals(position)) {
                    // Another sale in the place of one that has ended is no loss: its name was reused.
                    if (!position.atStart() && (gap.state == LedgerStatus.State.EVENTS_LOST || !position.ended())) {
                        reports.isAhead(position.lastEventId(), gap.eventDiffers);
                    }
                    throw new LedgerStoppedException(gap.state, String.valueOf(gap.getMessage()));
                }
                position = now; // Another recorder saw the sale end, or a recovery has finished.
            }
        }
    }

    /** Returns whether the retention has gone past this position, in the sale that the position is of. */
    static boolean isBehindAnchor(Position position, LedgerReports.Origin origin) {
        return (position.atStart() || position.firstEventId().equals(origin.firstEventId()))
                && origin.anchorId().filter(position::isBefore).isPresent();
    }

    private static PendingEvents after(
            Position position,
            RedisSale sale,
            LedgerReports reports,
            int wanted,
            Function<String, Page<SaleEvent>> pages)
            throws Gap {
        try {
            Page<SaleEvent> page = pages.apply(position.lastEventId());
            if (page.items().isEmpty() || !position.isAt(page.items().get(0))) {
                LedgerReports.Origin origin = reports.origin();
                boolean isBehind = isBehindAnchor(position, origin);
                if (isBehind && origin.hasCheckpoint()) {
                    return new PendingEvents(position, page.items(), true);
                } else if (isBehind || (position.atStart() && lacksItsStart(page))) {
                    throw lostCheckpoint(sale);
                } else if (!position.atStart()) {
                    throw gap(position, sale, origin, page);
                }
            }
            List<SaleEvent> events = new ArrayList<>(position.atStart() ? page.items() : rest(page));
            for (int reads = 1; reads < MOST_READS && page.next().isPresent() && hasRoom(events, wanted); reads++) {
                SaleEvent last = events.get(events.size() - 1);
                page = pages.apply(last.id());
                if (page.items().isEmpty() || !page.items().get(0).equals(last)) {
                    break; // A failover came between two reads. Apply what was read, and the next read reports the gap.
                }
                events.addAll(rest(page));
            }
            return new PendingEvents(position, events, false);
        } catch (SaleSuspendedException e) {
            throw new Gap(
                    LedgerStatus.State.EVENTS_LOST,
                    "Sale '" + sale.name() + "' is being recovered. If that was interrupted, run recover again.",
                    false);
        } catch (NoSuchSaleException e) {
            if (position.atStart() || countsAsPurged(position, sale)) {
                throw e;
            }
            throw new Gap(
                    LedgerStatus.State.SALE_MISSING,
                    "Redis no longer has sale '" + sale.name() + "', which was not purged. Run recover.",
                    false);
        }
    }

    private static boolean countsAsPurged(Position position, RedisSale sale) {
        RecoveryReader.State redis = sale.recoveryReader().state(Page.FIRST);
        return position.countsAsPurged(redis.purgedAt(), redis.knownEvents());
    }

    private static boolean hasRoom(List<SaleEvent> events, int wanted) {
        return events.size() < wanted
                && events.stream().mapToInt(PendingEvents::rows).sum() < MOST_ROWS;
    }

    private static int rows(SaleEvent event) {
        return event instanceof SaleEvent.OrderEvent change && change.from().isEmpty()
                ? 1 + change.order().lines().size()
                : ROWS_PER_STATEMENT;
    }

    private static List<SaleEvent> rest(Page<SaleEvent> page) {
        return page.items().subList(1, page.items().size());
    }

    private static boolean lacksItsStart(Page<SaleEvent> first) {
        return !first.items().isEmpty() && !(first.items().get(0) instanceof SaleEvent.Created);
    }

    private static Gap lostCheckpoint(RedisSale sale) {
        return new Gap(
                LedgerStatus.State.EVENTS_LOST,
                "Redis has neither the next events of sale '" + sale.name() + "' that the ledger needs, nor a whole"
                        + " checkpoint to stand in for them. Run recover, with another ledger if one is up to date.",
                false);
    }

    private static Gap gap(
            Position position, RedisSale sale, LedgerReports.Origin origin, Page<SaleEvent> fromPosition) {
        boolean differs =
                fromPosition.items().stream().anyMatch(event -> event.id().equals(position.lastEventId()));
        if (origin.firstEventId().isEmpty() || origin.firstEventId().equals(position.firstEventId())) {
            return new Gap(
                    LedgerStatus.State.EVENTS_LOST,
                    "Redis has lost events of sale '" + sale.name() + "': it lacks " + position.lastEventId()
                            + ", which the ledger has applied. The sale is suspended. Run recover.",
                    differs);
        }
        return new Gap(
                LedgerStatus.State.DIFFERENT_SALE,
                "Sale '" + sale.name()
                        + "' in Redis is not the one that the ledger has under that name. If the name was"
                        + " reused on purpose, rename the old sale in the ledger. If not, check that this is the right"
                        + " Redis and that nothing creates the sale at start-up, and run recover.",
                differs);
    }
}

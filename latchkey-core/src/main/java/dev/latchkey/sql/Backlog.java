package dev.latchkey.sql;

import dev.latchkey.internal.stock.LedgerLink;
import dev.latchkey.internal.stock.Moments;
import dev.latchkey.internal.stock.Salvage;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleSuspendedException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import javax.sql.DataSource;

/**
 * Events that are known to follow the ledger's position with none missing.
 *
 * <p>Every read starts with the last event of the read before, and the first with the last one applied. So a failover
 * is noticed even if it falls between two reads of one batch.
 *
 * @param events empty if the ledger has caught up
 */
record Backlog(Position position, List<SaleEvent> events) {
    /**
     * Reads once, and then on until it has the wanted number of events or all. A loss that it finds suspends the sale.
     *
     * @throws LedgerStoppedException if Redis lacks the last event applied
     * @throws NoSuchSaleException if Redis lacks a sale that the ledger does not know, or that was purged
     */
    static Backlog read(DataSource database, Sale sale, LedgerLink link, int wanted) {
        return read(database, sale, link, wanted, cursor -> Moments.events(sale, cursor));
    }

    /** As {@link #read}, for a caller that only asks whether there are events, and will apply none. */
    static Backlog peek(DataSource database, Sale sale, LedgerLink link) {
        return read(database, sale, link, 0, cursor -> Moments.peek(sale, cursor));
    }

    private static Backlog read(
            DataSource database, Sale sale, LedgerLink link, int wanted, Function<String, Page<SaleEvent>> pages) {
        Position position = Position.read(database, sale.name());
        while (true) {
            try {
                return new Backlog(position, eventsAfter(position, sale, wanted, pages));
            } catch (LedgerStoppedException e) {
                Position now = Position.read(database, sale.name());
                if (now.equals(position)) {
                    // Another sale in the place of one that has ended is no loss: its name was reused.
                    if (!position.atStart() && (e.state() == LedgerStatus.State.EVENTS_LOST || !position.ended())) {
                        link.isAhead(position.lastEventId(), e.eventDiffers());
                    }
                    throw e;
                }
                position = now; // Another consumer saw the sale end, or a recovery has finished.
            }
        }
    }

    /** Returns the events up to the first that extends the holds, which {@link Changes} takes only as the last. */
    List<SaleEvent> nextBatch() {
        for (int i = 0; i < events.size(); i++) {
            if (events.get(i) instanceof SaleEvent.HoldsExtended) {
                return events.subList(0, i + 1);
            }
        }
        return events;
    }

    private static List<SaleEvent> eventsAfter(
            Position position, Sale sale, int wanted, Function<String, Page<SaleEvent>> pages) {
        try {
            Page<SaleEvent> page = pages.apply(position.lastEventId());
            if (!position.atStart()
                    && (page.items().isEmpty() || !position.isAt(page.items().get(0)))) {
                throw gap(position, sale, page);
            }
            List<SaleEvent> events = new ArrayList<>(position.atStart() ? page.items() : rest(page));
            while (page.next().isPresent() && events.size() < wanted) {
                SaleEvent last = events.get(events.size() - 1);
                page = pages.apply(last.id());
                if (page.items().isEmpty() || !page.items().get(0).equals(last)) {
                    break; // These events did happen. Once they are applied, the next read reports the gap.
                }
                events.addAll(rest(page));
            }
            return events;
        } catch (SaleSuspendedException e) {
            throw new LedgerStoppedException(
                    LedgerStatus.State.EVENTS_LOST,
                    "Sale '" + sale.name() + "' is being recovered. If that was interrupted, run recover again.",
                    false);
        } catch (NoSuchSaleException e) {
            // An ended sale has been purged, unless a client has found it gone without a word of that.
            if (position.atStart()
                    || (position.ended() && new Salvage(sale).state(Page.FIRST).knownEvents() == 0)) {
                throw e;
            }
            throw new LedgerStoppedException(
                    LedgerStatus.State.SALE_MISSING,
                    "Redis no longer has sale '" + sale.name() + "', which was not purged. Run recover.",
                    false);
        }
    }

    private static List<SaleEvent> rest(Page<SaleEvent> page) {
        return page.items().subList(1, page.items().size());
    }

    private static LedgerStoppedException gap(Position position, Sale sale, Page<SaleEvent> fromPosition) {
        boolean differs =
                fromPosition.items().stream().anyMatch(event -> event.id().equals(position.lastEventId()));
        if (sale.events(Page.FIRST, 1).items().stream()
                .allMatch(first -> first.id().equals(position.firstEventId()))) {
            return new LedgerStoppedException(
                    LedgerStatus.State.EVENTS_LOST,
                    "Redis has lost events of sale '" + sale.name() + "': it lacks " + position.lastEventId()
                            + ", which the ledger has applied. The sale is suspended. Run recover.",
                    differs);
        }
        return new LedgerStoppedException(
                LedgerStatus.State.DIFFERENT_SALE,
                "Sale '" + sale.name()
                        + "' in Redis is not the one that the ledger has under that name. If the name was"
                        + " reused on purpose, rename the old sale in the ledger. If not, check that this is the right"
                        + " Redis and that nothing creates the sale at start-up, and run recover.",
                differs);
    }
}

package dev.latchkey.internal.ledger.tables;

import dev.latchkey.stock.Page;
import dev.latchkey.stock.SaleEvent;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;

/**
 * How far the ledger has come in one sale, as its row in {@code latchkey_sales} has it.
 *
 * @param revision what writers compare and set. It rises by one for each event, which gives that event's {@code seq}.
 *     Unlike {@code applied}, it does not start again when a sale is rebuilt
 * @param applied how many of the stream's events have been applied or refused, or passed by a checkpoint
 * @param digest of the last event, since after a loss Redis can give its id to another
 */
public record Position(
        long saleId,
        long revision,
        long applied,
        String firstEventId,
        String lastEventId,
        String digest,
        boolean ended) {
    /** Stands for a sale that has no row yet. */
    public static final Position NONE = new Position(0, 0, 0, Page.FIRST, Page.FIRST, "", false);

    /** Sorts events' ids as their stream does. */
    public static final Comparator<String> EVENT_ORDER =
            Comparator.comparingLong(Position::millis).thenComparingLong(Position::serial);

    public boolean atStart() {
        return applied == 0;
    }

    public boolean isAt(SaleEvent event) {
        return event.id().equals(lastEventId) && EventText.digest(event).equals(digest);
    }

    /** Returns whether the event has a later id than the last one applied. */
    public boolean isBefore(SaleEvent event) {
        return isBefore(event.id());
    }

    public boolean isBefore(String eventId) {
        return atStart() || EVENT_ORDER.compare(lastEventId, eventId) < 0;
    }

    /** Returns the time of the last event applied. */
    public Instant time() {
        return Instant.ofEpochMilli(atStart() ? 0 : millis(lastEventId));
    }

    /** Returns whether a purge at this time was of this sale or a later one of its name, and not of an earlier one. */
    public boolean precedes(Instant purgedAt) {
        return !atStart() && !purgedAt.isBefore(time());
    }

    /** Returns whether a sale that Redis lacks counts as purged: it had ended or was seen purged, and nobody has reported it lost. */
    public boolean countsAsPurged(Instant purgedAt, long eventsReportedLost) {
        return (ended || precedes(purgedAt)) && eventsReportedLost == 0;
    }

    private static long millis(String eventId) {
        return Long.parseLong(eventId.substring(0, eventId.indexOf('-')));
    }

    private static long serial(String eventId) {
        return Long.parseLong(eventId.substring(eventId.indexOf('-') + 1));
    }

    /** Returns the same place in the stream, some revisions later. */
    public Position skipping(long revisions) {
        return new Position(saleId, revision + revisions, applied, firstEventId, lastEventId, digest, ended);
    }

    public Position after(List<SaleEvent> events) {
        String first = atStart() ? events.get(0).id() : firstEventId;
        return at(events.size(), applied + events.size(), first, events.get(events.size() - 1));
    }

    /** Returns a position some revisions later. */
    public Position at(long revisions, long count, String first, SaleEvent last) {
        return new Position(saleId, revision + revisions, count, first, last.id(), EventText.digest(last), ended);
    }
}

package dev.latchkey.internal.stock.recovery;

import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.internal.stock.format.Contents;
import dev.latchkey.internal.stock.format.CountStamp;
import dev.latchkey.internal.stock.format.EventCodec;
import dev.latchkey.internal.stock.format.SaleCodec;
import dev.latchkey.internal.stock.retention.Checkpoint;
import dev.latchkey.stock.LimitGroup;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.Refund;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StockLevel;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;

/** Reads whatever Redis has left of a sale, through {@code recovery-read.lua}. Any of its keys may be missing. */
public final class RecoveryReader {
    private static final Script READ = SaleScripts.beside(RecoveryReader.class, "recovery-read.lua");
    private static final String SCAN_END = "0";

    private final SaleCalls calls;

    /**
     * A sale as a recovery finds it.
     *
     * @param id the sale's id. Together with the revision, it shows whether the sale has changed since this read
     * @param since when it was suspended, or Redis's present time if it is not
     * @param status what the operator had set; empty, like the rules, if that is lost
     * @param rules also empty if the events are lost, so that the ledger's rules may be the newer ones
     * @param firstEventId empty if its events are lost, or the checkpoint that stands for the trimmed ones
     * @param hasLedgersEvent whether it has the event that was asked about
     * @param purgedAt when an earlier sale of its name was purged, or the start of 1970
     * @param knownEvents how many events a client has seen, if Redis lacks some of those
     * @param keptEvents how many of the known events Redis, or an earlier recovery, still has
     * @param damaged whether some of its keys are, or were, missing
     * @param unitsWithoutOrders the units held or sold by its sums, if both its orders and its events are lost
     * @param unrecoveredEvents how many events finished recoveries have not found, since the sale was last opened
     */
    public record State(
            boolean exists,
            String id,
            String revision,
            boolean suspended,
            Instant since,
            Optional<SaleStatus> status,
            Optional<SaleRules> rules,
            Optional<String> firstEventId,
            boolean hasLedgersEvent,
            Instant purgedAt,
            long knownEvents,
            long keptEvents,
            boolean damaged,
            long unitsWithoutOrders,
            long unrecoveredEvents,
            Remains remains) {}

    /**
     * What a sale's own records tell about the rest of it.
     *
     * @param hasOrders whether its orders' records are there, or it needs none
     * @param anchor the time of the last event that the retention had removed when the recovery first began
     * @param ledgerReached the time of the furthest event at which any ledger has been seen, or the start of 1970
     * @param hasSeenLedger whether one has been seen at the event that was asked about, so Redis is no older than that
     * @param revives whether the sale has had a call of {@code confirmIfAvailable}
     * @param resumedAt when its last suspension ended, as far as it knows, or the start of 1970
     * @param wasRecovered whether it has had a recovery before, or may have
     * @param horizon up to when a recovery has left orders out, and counted their units as retired
     */
    public record Remains(
            boolean hasMeta,
            boolean hasOrders,
            Optional<Instant> anchor,
            Instant ledgerReached,
            boolean hasSeenLedger,
            boolean revives,
            Instant resumedAt,
            boolean wasRecovered,
            Instant horizon) {}

    /** Some of the refunds, the ids of barred orders, and the last counts by SKU. */
    public record Notes(List<Refund> refunds, List<String> bars, Map<String, CountStamp> counts) {}

    public RecoveryReader(SaleCalls calls) {
        this.calls = calls;
    }

    /** Describes the sale, and looks for the ledger's last event in it. */
    public State state(String ledgersEventId) {
        Reply reply = read("state", EventCodec.position(ledgersEventId));
        return new State(
                reply.nextFlag(),
                reply.nextText(),
                reply.nextText(),
                reply.nextFlag(),
                Instant.ofEpochMilli(reply.nextLong()),
                SaleCodec.unlessEmpty(reply.nextText()).map(SaleCodec::toStatus),
                Optional.of(reply.nextBytes()).filter(rules -> rules.length > 0).map(SaleCodec::toRules),
                SaleCodec.unlessEmpty(reply.nextText()),
                reply.nextFlag(),
                ofMicros(reply.nextLong()),
                reply.nextLong(),
                reply.nextLong(),
                reply.nextFlag(),
                reply.nextLong(),
                reply.nextLong(),
                new Remains(
                        reply.nextFlag(),
                        reply.nextFlag(),
                        SaleCodec.unlessEmpty(reply.nextText()).map(RecoveryReader::timeOf),
                        timeOf(reply.nextText()),
                        reply.nextFlag(),
                        reply.nextFlag(),
                        ofMicros(reply.nextLong()),
                        reply.nextFlag(),
                        Instant.ofEpochMilli(reply.nextLong())));
    }

    private static Instant ofMicros(long micros) {
        return Instant.ofEpochMilli(TimeUnit.MICROSECONDS.toMillis(micros));
    }

    private static Instant timeOf(String eventId) {
        return Instant.ofEpochMilli(Long.parseLong(eventId.substring(0, eventId.indexOf('-'))));
    }

    public Checkpoint checkpoint() {
        return new Checkpoint(calls);
    }

    /** Passes on the events after the anchor, oldest first. */
    public void eachPageOfEvents(Consumer<List<EventCodec.Stored>> action) {
        for (String from = "-"; !from.isEmpty(); ) {
            Reply reply = read("events", from);
            from = reply.nextText();
            action.accept(EventCodec.readAllStored(reply));
        }
    }

    /** Passes on all order records. A held one has no deadline if that is lost. */
    public void eachPageOfOrders(Consumer<List<OrderRecord>> action) {
        scan("orders", reply -> Contents.readRecord(reply.nextText(), reply.nextBytes(), reply.nextText()), action);
    }

    /** Passes on all levels. */
    public void eachPageOfLevels(Consumer<List<StockLevel>> action) {
        scan("levels", reply -> SaleCodec.toLevel(reply.nextText(), reply.nextBytes()), action);
    }

    /** Passes on all adjustments, as events without ids. */
    public void eachPageOfAdjustments(Consumer<List<SaleEvent.Adjusted>> action) {
        scan(
                "adjustments",
                reply -> EventCodec.adjusted("", reply.nextText(), SaleCodec.split(reply.nextBytes())),
                action);
    }

    public void eachGroup(Consumer<LimitGroup> action) {
        scan(
                "groups",
                RecoveryReader::field,
                page -> page.stream()
                        .filter(field -> field.getKey().startsWith("G"))
                        .forEach(field ->
                                action.accept(SaleCodec.toGroup(field.getKey().substring(1), field.getValue()))));
    }

    public void eachPageOfNotes(Consumer<Notes> action) {
        scan("notes", RecoveryReader::field, page -> {
            Notes notes = new Notes(new ArrayList<>(), new ArrayList<>(), new HashMap<>());
            page.forEach(field -> add(notes, field.getKey(), field.getValue()));
            action.accept(notes);
        });
    }

    private static void add(Notes notes, String field, byte[] value) {
        String name = field.substring(1);
        if (field.startsWith("r")) {
            List<String> parts = SaleCodec.split(value);
            notes.refunds.add(new Refund(
                    name,
                    parts.get(1),
                    SaleCodec.toLines(parts, 3),
                    parts.get(2).equals("1")));
        } else if (field.startsWith("x")) {
            notes.bars.add(name);
        } else if (field.startsWith("c")) {
            notes.counts.put(name, CountStamp.read(value).orElseThrow());
        }
    }

    private static Map.Entry<String, byte[]> field(Reply reply) {
        return Map.entry(reply.nextText(), reply.nextBytes());
    }

    private <T> void scan(String hash, Function<Reply, T> readOne, Consumer<List<T>> action) {
        String cursor = SCAN_END;
        do {
            Reply reply = read(hash, cursor);
            cursor = reply.nextText();
            action.accept(readAll(reply, readOne));
        } while (!cursor.equals(SCAN_END));
    }

    private static <T> List<T> readAll(Reply reply, Function<Reply, T> readOne) {
        List<T> items = new ArrayList<>();
        while (reply.hasNext()) {
            items.add(readOne.apply(reply));
        }
        return items;
    }

    private Reply read(String verb, String from) {
        return calls.read(calls.call(READ).arg(verb).arg(from));
    }
}

package dev.latchkey.internal.stock.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.Reply;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderChanges;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Refund;
import dev.latchkey.stock.SaleEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Decodes the entries of a sale's stream, and checks the cursors that point into it. */
public final class EventCodec {
    private static final Pattern ID = Pattern.compile("[0-9]{1,18}-[0-9]{1,18}");

    /** Comes before what an order's event says beyond the order. */
    private static final byte DETAIL = (byte) 0xFD;

    /** The types of the events that carry an order. If it is held, the last of these fields is its deadline. */
    private static final Map<String, Integer> FIELDS_BEFORE_CONTENTS = Map.ofEntries(
            Map.entry("bought", 0),
            Map.entry("confirmed", 0),
            Map.entry("confirmed-late", 0),
            Map.entry("cancelled", 0),
            Map.entry("expired", 0),
            Map.entry("refunded", 0),
            Map.entry("reserved", 1),
            Map.entry("amended", 1),
            Map.entry("hold-extended", 1),
            Map.entry("lines-refunded", 1),
            Map.entry("restored", 2),
            Map.entry("corrected", 3));

    /**
     * An event as the stream has it.
     *
     * @param after the record with which it left its order, if it wrote one
     * @param restored the adjustment whose id a recovery put back with it. That moved no units
     */
    public record Stored(SaleEvent event, Optional<OrderRecord> after, Optional<SaleEvent.Adjusted> restored) {}

    private EventCodec() {}

    /** Reads the rest of a reply, which is slices. */
    public static List<SaleEvent> readAll(Reply reply) {
        return readAll(reply, EventCodec::decode);
    }

    /** As {@link #readAll(Reply)}, with what each event says about its order's record. */
    public static List<Stored> readAllStored(Reply reply) {
        return readAll(reply, EventCodec::decodeStored);
    }

    /** As {@link #readAllStored}, for slices that come newest first. Within a slice, the events are still oldest first. */
    public static List<Stored> readAllNewestFirst(Reply reply) {
        List<Stored> events = new ArrayList<>();
        while (reply.hasNext()) {
            int start = events.size();
            Slice.read(reply).events().forEach(event -> events.add(start, decodeStored(event)));
        }
        return events;
    }

    private static <T> List<T> readAll(Reply reply, Function<Slice.Event, T> decode) {
        List<T> events = new ArrayList<>();
        while (reply.hasNext()) {
            Slice.read(reply).events().forEach(event -> events.add(decode.apply(event)));
        }
        return events;
    }

    public static List<SaleEvent> events(Slice slice) {
        return slice.events().stream().map(EventCodec::decode).toList();
    }

    private static SaleEvent decode(Slice.Event stored) {
        Integer leadingFields = FIELDS_BEFORE_CONTENTS.get(stored.type());
        if (leadingFields == null) {
            return otherEvent(stored.id(), stored.type(), stored.subject(), stored.data());
        }
        List<byte[]> parts = SaleCodec.split(stored.data(), DETAIL);
        List<String> detail = parts.size() > 1 ? SaleCodec.split(parts.get(1)) : List.of();
        return orderEvent(
                stored.id(), stored.type(), Contents.read(stored.subject(), parts.get(0), leadingFields), detail);
    }

    private static Stored decodeStored(Slice.Event stored) {
        SaleEvent event = decode(stored);
        String subject = stored.subject();
        if (event instanceof SaleEvent.OrderEvent change) {
            int leadingFields = Objects.requireNonNull(FIELDS_BEFORE_CONTENTS.get(stored.type()));
            Contents contents = Contents.read(
                    subject, SaleCodec.split(stored.data(), DETAIL).get(0), leadingFields);
            Optional<Instant> deadline =
                    change.to() == OrderState.HELD ? contents.time(leadingFields - 1) : Optional.empty();
            return new Stored(event, Optional.of(contents.toRecord(change.to(), deadline)), Optional.empty());
        }
        Optional<OrderRecord> marker = Optional.of(subject)
                .filter(unused -> event instanceof SaleEvent.CancelledEarly)
                .map(orderId -> new OrderRecord(orderId, OrderState.CANCELLED, Optional.empty(), Optional.empty()));
        List<String> fields = event instanceof SaleEvent.TotalRestored ? SaleCodec.split(stored.data()) : List.of();
        return new Stored(
                event,
                marker,
                fields.size() > 1
                        ? Optional.of(adjusted(stored.id(), fields.get(1), List.of(subject, fields.get(2))))
                        : Optional.empty());
    }

    private static SaleEvent.OrderEvent orderEvent(String id, String type, Contents contents, List<String> detail) {
        Order order = contents.order().orElseThrow();
        OrderChanges changes = contents.changes();
        return switch (type) {
            case "bought" -> new SaleEvent.Bought(id, order);
            case "reserved" ->
                new SaleEvent.Reserved(id, order, contents.time(0).orElseThrow());
            case "amended" ->
                new SaleEvent.Amended(
                        id,
                        order,
                        changes.revision(),
                        SaleCodec.toLines(detail, 0),
                        contents.time(0).orElseThrow());
            case "hold-extended" ->
                new SaleEvent.Extended(id, order, contents.time(0).orElseThrow());
            case "confirmed" -> new SaleEvent.Confirmed(id, order, /* late= */ false);
            case "confirmed-late" -> new SaleEvent.Confirmed(id, order, /* late= */ true);
            case "cancelled" -> new SaleEvent.Cancelled(id, order);
            case "expired" -> new SaleEvent.Expired(id, order);
            case "refunded" -> new SaleEvent.Refunded(id, order, changes.linesLeftOf(order));
            case "lines-refunded" -> {
                Refund refund = new Refund(
                        detail.get(0),
                        order.id(),
                        SaleCodec.toLines(detail, 2),
                        detail.get(1).equals("1"));
                yield new SaleEvent.LinesRefunded(id, order, refund, contents.state(0));
            }
            case "restored" ->
                new SaleEvent.Restored(
                        id, order, contents.state(0), contents.time(1), Optional.empty(), changes, List.of());
            case "corrected" ->
                new SaleEvent.Restored(
                        id,
                        order,
                        contents.state(1),
                        contents.time(2),
                        Optional.of(contents.state(0)),
                        changes,
                        detail.isEmpty() ? changes.linesLeftOf(order) : SaleCodec.toLines(detail, 0));
            default -> throw new AssertionError("No order event has the type '" + type + "'.");
        };
    }

    private static SaleEvent otherEvent(String id, String type, String subject, byte[] data) {
        List<String> fields = SaleCodec.split(data);
        return switch (type) {
            case "created" -> new SaleEvent.Created(id, SaleCodec.toRules(data));
            case "rules" -> new SaleEvent.RulesChanged(id, SaleCodec.toRules(data));
            case "status" -> new SaleEvent.StatusChanged(id, SaleCodec.toStatus(new String(data, UTF_8)));
            case "group-limited" -> new SaleEvent.GroupLimited(id, SaleCodec.toGroup(subject, data));
            case "loaded" -> new SaleEvent.Loaded(id, subject, Long.parseLong(fields.get(0)));
            case "adjusted" -> adjusted(id, subject, fields);
            case "recounted" ->
                new SaleEvent.Recounted(
                        id,
                        subject,
                        fields.get(0),
                        Long.parseLong(fields.get(1)),
                        SaleCodec.toTime(fields.get(2)).orElseThrow(),
                        Long.parseLong(fields.get(3)),
                        Long.parseLong(fields.get(4)));
            case "total-restored" -> new SaleEvent.TotalRestored(id, subject, Long.parseLong(fields.get(0)));
            case "extended" -> new SaleEvent.HoldsExtended(id, Duration.ofMillis(Long.parseLong(fields.get(0))));
            case "cancelled-early" -> new SaleEvent.CancelledEarly(id, subject);
            case "cancelled-late" -> new SaleEvent.CancelledLate(id, subject);
            default ->
                throw new IllegalStateException(
                        "Event " + id + " has the unknown type '" + type + "'. Upgrade Latchkey to read it.");
        };
    }

    public static SaleEvent.Adjusted adjusted(String id, String adjustmentId, List<String> fields) {
        return new SaleEvent.Adjusted(id, adjustmentId, fields.get(0), Long.parseLong(fields.get(1)));
    }

    public static Instant timeOf(String eventId) {
        return Instant.ofEpochMilli(Long.parseLong(eventId.substring(0, eventId.indexOf('-'))));
    }

    /** Returns the stream position for a caller's cursor. The first lies before every event. */
    public static String position(String cursor) {
        if (Objects.requireNonNull(cursor, "The cursor is null.").equals(Page.FIRST)) {
            return "0-0";
        }
        if (!ID.matcher(cursor).matches()) {
            throw new IllegalArgumentException(
                    "This is not a cursor of this listing. Pass an empty one (Page.FIRST), a page's next, or an event's id.");
        }
        return cursor;
    }
}

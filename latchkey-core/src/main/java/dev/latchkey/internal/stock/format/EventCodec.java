package dev.latchkey.internal.stock.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.Reply;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.SaleEvent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** Decodes the entries of a sale's stream, and checks the cursors that point into it. */
public final class EventCodec {
    private static final Pattern ID = Pattern.compile("[0-9]{1,18}-[0-9]{1,18}");

    private EventCodec() {}

    /** Reads the rest of a reply, which has four values for each event: its id, type, subject and data. */
    public static List<SaleEvent> readAll(Reply reply) {
        List<SaleEvent> events = new ArrayList<>();
        while (reply.hasNext()) {
            events.add(read(reply));
        }
        return events;
    }

    public static SaleEvent read(Reply reply) {
        return read(reply.nextText(), reply.nextText(), reply.nextText(), reply.nextBytes());
    }

    private static SaleEvent read(String id, String type, String subject, byte[] data) {
        List<String> fields = SaleCodec.split(data);
        return switch (type) {
            case "created" -> new SaleEvent.Created(id, SaleCodec.toRules(data));
            case "rules" -> new SaleEvent.RulesChanged(id, SaleCodec.toRules(data));
            case "status" -> new SaleEvent.StatusChanged(id, SaleCodec.toStatus(new String(data, UTF_8)));
            case "loaded" -> new SaleEvent.Loaded(id, subject, Long.parseLong(fields.get(0)));
            case "adjusted" -> adjusted(id, subject, fields);
            case "total-restored" -> new SaleEvent.TotalRestored(id, subject, Long.parseLong(fields.get(0)));
            case "extended" -> new SaleEvent.HoldsExtended(id, Duration.ofMillis(Long.parseLong(fields.get(0))));
            case "cancelled-early" -> new SaleEvent.CancelledEarly(id, subject);
            case "bought" -> new SaleEvent.Bought(id, SaleCodec.toOrder(subject, fields, 0));
            case "confirmed" -> new SaleEvent.Confirmed(id, SaleCodec.toOrder(subject, fields, 0));
            case "cancelled" -> new SaleEvent.Cancelled(id, SaleCodec.toOrder(subject, fields, 0));
            case "expired" -> new SaleEvent.Expired(id, SaleCodec.toOrder(subject, fields, 0));
            case "refunded" -> new SaleEvent.Refunded(id, SaleCodec.toOrder(subject, fields, 0));
            case "reserved" ->
                new SaleEvent.Reserved(
                        id,
                        SaleCodec.toOrder(subject, fields, 1),
                        SaleCodec.toTime(fields.get(0)).orElseThrow());
            case "restored" -> restored(id, subject, fields, Optional.empty());
            case "corrected" ->
                restored(
                        id,
                        subject,
                        fields.subList(1, fields.size()),
                        Optional.of(SaleCodec.toState(fields.get(0).charAt(0))));
            default ->
                throw new IllegalStateException(
                        "Event " + id + " has the unknown type '" + type + "'. Upgrade Latchkey to read it.");
        };
    }

    public static SaleEvent.Adjusted adjusted(String id, String adjustmentId, List<String> fields) {
        return new SaleEvent.Adjusted(id, adjustmentId, fields.get(0), Long.parseLong(fields.get(1)));
    }

    private static SaleEvent restored(String id, String orderId, List<String> fields, Optional<OrderState> from) {
        return new SaleEvent.Restored(
                id,
                SaleCodec.toOrder(orderId, fields, 2),
                SaleCodec.toState(fields.get(0).charAt(0)),
                SaleCodec.toTime(fields.get(1)),
                from);
    }

    /** Returns the stream position for a caller's cursor. The first lies before every event. */
    public static String position(String cursor) {
        if (Objects.requireNonNull(cursor, "The cursor is null.").equals(Page.FIRST)) {
            return "0-0";
        }
        if (!ID.matcher(cursor).matches()) {
            throw new IllegalArgumentException(
                    "This is not a cursor of this listing. Pass Page.FIRST, a page's next(), or an event's id.");
        }
        return cursor;
    }
}

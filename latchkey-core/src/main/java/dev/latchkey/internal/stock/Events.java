package dev.latchkey.internal.stock;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.Reply;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads the entries of a sale's stream, and reckons with their ids. */
final class Events {
    private static final Pattern ID = Pattern.compile("[0-9]{1,18}-[0-9]{1,18}");

    private Events() {}

    /** Reads the rest of a reply, which has four values for each event: its id, type, subject and data. */
    static List<SaleEvent> readAll(Reply reply) {
        List<SaleEvent> events = new ArrayList<>();
        while (reply.hasNext()) {
            events.add(read(reply));
        }
        return events;
    }

    static SaleEvent read(Reply reply) {
        return read(reply.nextText(), reply.nextText(), reply.nextText(), reply.nextBytes());
    }

    private static SaleEvent read(String id, String type, String subject, byte[] data) {
        List<String> fields = Fields.split(data);
        return switch (type) {
            case "created" -> new SaleEvent.Created(id, Fields.toRules(data));
            case "rules" -> new SaleEvent.RulesChanged(id, Fields.toRules(data));
            case "status" -> new SaleEvent.StatusChanged(id, toStatus(new String(data, UTF_8)));
            case "loaded" -> new SaleEvent.Loaded(id, subject, Long.parseLong(fields.get(0)));
            case "adjusted" -> adjusted(id, subject, fields);
            case "total-restored" -> new SaleEvent.TotalRestored(id, subject, Long.parseLong(fields.get(0)));
            case "extended" -> new SaleEvent.HoldsExtended(id, Duration.ofMillis(Long.parseLong(fields.get(0))));
            case "cancelled-early" -> new SaleEvent.CancelledEarly(id, subject);
            case "bought" -> new SaleEvent.Bought(id, Fields.toOrder(subject, fields, 0));
            case "confirmed" -> new SaleEvent.Confirmed(id, Fields.toOrder(subject, fields, 0));
            case "cancelled" -> new SaleEvent.Cancelled(id, Fields.toOrder(subject, fields, 0));
            case "expired" -> new SaleEvent.Expired(id, Fields.toOrder(subject, fields, 0));
            case "refunded" -> new SaleEvent.Refunded(id, Fields.toOrder(subject, fields, 0));
            case "reserved" ->
                new SaleEvent.Reserved(
                        id,
                        Fields.toOrder(subject, fields, 1),
                        Fields.toTime(fields.get(0)).orElseThrow());
            case "restored" -> restored(id, subject, fields, Optional.empty());
            case "corrected" ->
                restored(
                        id,
                        subject,
                        fields.subList(1, fields.size()),
                        Optional.of(Fields.toState(fields.get(0).charAt(0))));
            default ->
                throw new IllegalStateException(
                        "Event " + id + " has the unknown type '" + type + "'. Upgrade Latchkey to read it.");
        };
    }

    static SaleEvent.Adjusted adjusted(String id, String adjustmentId, List<String> fields) {
        return new SaleEvent.Adjusted(id, adjustmentId, fields.get(0), Long.parseLong(fields.get(1)));
    }

    private static SaleEvent restored(String id, String orderId, List<String> fields, Optional<OrderState> from) {
        return new SaleEvent.Restored(
                id,
                Fields.toOrder(orderId, fields, 2),
                Fields.toState(fields.get(0).charAt(0)),
                Fields.toTime(fields.get(1)),
                from);
    }

    static String ofStatus(SaleStatus status) {
        return status.name().toLowerCase(Locale.ROOT);
    }

    static SaleStatus toStatus(String stored) {
        return SaleStatus.valueOf(stored.toUpperCase(Locale.ROOT));
    }

    /** Returns the stream position for a caller's cursor. The first lies before every event. */
    static String position(String cursor) {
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

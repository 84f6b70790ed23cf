package dev.latchkey.internal.stock.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.stock.LimitGroup;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StockLevel;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * The stored form of a sale's values: text fields joined by the byte 0xFF. That byte never occurs in UTF-8, so any text
 * passes unescaped and two different values never look alike.
 */
public final class SaleCodec {
    public static final byte SEPARATOR = (byte) 0xFF;

    private SaleCodec() {}

    public static byte[] join(List<String> fields) {
        byte[][] parts = new byte[fields.size()][];
        int length = parts.length - 1;
        for (int i = 0; i < parts.length; i++) {
            parts[i] = fields.get(i).getBytes(UTF_8);
            length += parts[i].length;
        }
        byte[] joined = new byte[length];
        int at = 0;
        for (byte[] part : parts) {
            System.arraycopy(part, 0, joined, at, part.length);
            at += part.length;
            if (at < length) {
                joined[at++] = SEPARATOR;
            }
        }
        return joined;
    }

    public static List<String> split(byte[] joined) {
        return split(joined, SEPARATOR, (from, to) -> new String(joined, from, to - from, UTF_8));
    }

    static List<byte[]> split(byte[] joined, byte separator) {
        return split(
                joined,
                separator,
                (from, to) -> to - from == joined.length ? joined : Arrays.copyOfRange(joined, from, to));
    }

    private interface Cut<T> {
        T between(int from, int to);
    }

    private static <T> List<T> split(byte[] joined, byte separator, Cut<T> cut) {
        List<T> parts = new ArrayList<>(4);
        int start = 0;
        for (int i = 0; i < joined.length; i++) {
            if (joined[i] == separator) {
                parts.add(cut.between(start, i));
                start = i + 1;
            }
        }
        parts.add(cut.between(start, joined.length));
        return parts;
    }

    /** Returns the leading fields, and then a SKU and a quantity for each line. */
    public static byte[] ofCart(List<OrderLine> lines, String... leading) {
        List<String> fields = new ArrayList<>(leading.length + 2 * lines.size());
        Collections.addAll(fields, leading);
        for (OrderLine line : lines) {
            fields.add(line.sku());
            fields.add(Long.toString(line.quantity()));
        }
        return fields.isEmpty() ? new byte[0] : join(fields);
    }

    /** Reads the cart that starts at this field. */
    public static List<OrderLine> toLines(List<String> fields, int from) {
        List<OrderLine> lines = new ArrayList<>();
        for (int i = from; i + 1 < fields.size(); i += 2) {
            lines.add(new OrderLine(fields.get(i), Long.parseLong(fields.get(i + 1))));
        }
        return Collections.unmodifiableList(lines);
    }

    /** Returns the limit and the SKUs. */
    public static byte[] ofGroup(LimitGroup group) {
        List<String> fields = new ArrayList<>(List.of(Long.toString(group.unitsPerBuyer())));
        fields.addAll(group.skus());
        return join(fields);
    }

    public static LimitGroup toGroup(String name, byte[] stored) {
        List<String> fields = split(stored);
        return new LimitGroup(name, Long.parseLong(fields.get(0)), fields.subList(1, fields.size()));
    }

    /** A state is stored as its initial, so a new one needs a letter that is free. */
    public static String ofState(OrderState state) {
        return state.name().substring(0, 1);
    }

    public static OrderState toState(char letter) {
        return switch (letter) {
            case 'H' -> OrderState.HELD;
            case 'S' -> OrderState.SOLD;
            case 'C' -> OrderState.CANCELLED;
            case 'E' -> OrderState.EXPIRED;
            case 'R' -> OrderState.REFUNDED;
            default -> throw new IllegalStateException("An order in Redis has the unknown state '" + letter + "'.");
        };
    }

    public static String ofStatus(SaleStatus status) {
        return status.name().toLowerCase(Locale.ROOT);
    }

    public static SaleStatus toStatus(String stored) {
        return SaleStatus.valueOf(stored.toUpperCase(Locale.ROOT));
    }

    public static StockLevel toLevel(String sku, byte[] level) {
        List<String> fields = split(level);
        return level(sku, Long.parseLong(fields.get(0)), Long.parseLong(fields.get(1)), Long.parseLong(fields.get(2)));
    }

    /** Redis stores a net total: the units that exist or were sold. What it lacks of the held and sold is the shortfall. */
    public static StockLevel level(String sku, long netTotal, long held, long sold) {
        long total = Math.max(netTotal, held + sold);
        return new StockLevel(sku, total, total - held - sold, held, sold, total - netTotal);
    }

    public static long netTotal(StockLevel level) {
        return level.total() - level.shortfall();
    }

    /** Returns the buyer limit, the opening time and the closing time, each empty if there is none, and any retention. */
    public static byte[] ofRules(SaleRules rules) {
        String limit = rules.buyerLimit().isPresent()
                ? Long.toString(rules.buyerLimit().getAsLong())
                : "";
        List<String> fields = new ArrayList<>(List.of(limit, ofTime(rules.opensAt()), ofTime(rules.closesAt())));
        rules.retention().ifPresent(retention -> fields.add(Long.toString(retention.toMillis())));
        return join(fields);
    }

    public static SaleRules toRules(byte[] stored) {
        List<String> fields = split(stored);
        SaleRules limited = fields.get(0).isEmpty()
                ? SaleRules.none()
                : SaleRules.none().withBuyerLimit(Long.parseLong(fields.get(0)));
        SaleRules opening = toTime(fields.get(1)).map(limited::withOpensAt).orElse(limited);
        SaleRules closing = toTime(fields.get(2)).map(opening::withClosesAt).orElse(opening);
        return fields.size() > 3 ? closing.withRetention(Duration.ofMillis(Long.parseLong(fields.get(3)))) : closing;
    }

    public static Optional<String> unlessEmpty(String text) {
        return Optional.of(text).filter(present -> !present.isEmpty());
    }

    public static String ofTime(Optional<Instant> time) {
        return time.map(instant -> Long.toString(instant.toEpochMilli())).orElse("");
    }

    public static Optional<Instant> toTime(String millis) {
        return millis.isEmpty() ? Optional.empty() : Optional.of(Instant.ofEpochMilli(Long.parseLong(millis)));
    }
}

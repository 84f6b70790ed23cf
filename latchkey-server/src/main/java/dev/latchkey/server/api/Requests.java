package dev.latchkey.server.api;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.latchkey.server.http.JsonBodyConverter;
import dev.latchkey.stock.LimitGroup;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.Refund;
import dev.latchkey.stock.SaleRules;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The bodies that callers send. A field is required unless it allows null. */
public final class Requests {
    private Requests() {}

    /** An order, under the id in the path. */
    public record NewOrder(
            @Schema(example = "buyer-9") String buyer,

            @Schema(description = "1 to 100 lines, taken whole or not at all.")
            List<Line> lines,

            @Schema(description = "Holds the units this long, up to 30 days. Without it they are sold at once.")
            @JsonSetter(nulls = Nulls.SET)
            @Nullable
            Long holdSeconds) {
        Order toOrder(String id) {
            return Order.of(id, buyer, Line.toLines(lines));
        }
    }

    /** Some units of one SKU. */
    public record Line(
            @Schema(example = "BOOT-42") String sku,

            @Schema(minimum = "1", maximum = "1000000000") long quantity) {
        static List<OrderLine> toLines(List<Line> lines) {
            return lines.stream()
                    .map(line -> new OrderLine(line.sku, line.quantity))
                    .toList();
        }
    }

    record Amendment(
            @Schema(minimum = "1", description = "Higher for each new cart of this order.")
            long revision,

            @Schema(description = "The whole new cart: 1 to 100 lines.")
            List<Line> lines) {}

    record Extension(
            @Schema(minimum = "1", description = "From now, up to 30 days.")
            long holdSeconds) {}

    record NewRefund(
            String orderId,

            @Schema(description = "The units that come back: 1 to 100 lines.")
            List<Line> lines,

            @Schema(defaultValue = "true", description = "False for goods that cannot be sold again.")
            @JsonSetter(nulls = Nulls.SET)
            @Nullable
            Boolean restock) {
        Refund toRefund(String id) {
            return new Refund(id, orderId, Line.toLines(lines), restock == null || restock);
        }
    }

    record NewSale(
            @JsonSetter(nulls = Nulls.SET) @Nullable Rules rules,

            @Schema(description = "Units by SKU.") @JsonSetter(nulls = Nulls.SET) @Nullable
            Map<String, Long> stock)
            implements JsonBodyConverter.Bulk {}

    record NewStock(@Schema(description = "Units by SKU.") Map<String, Long> stock) implements JsonBodyConverter.Bulk {}

    record Adjustment(
            String sku,

            @Schema(description = "Above zero to restock, below to write off.")
            long delta) {}

    record Recount(
            @Schema(description = "Unsold units by SKU, held ones included.")
            Map<String, Long> units,

            @Schema(format = "date-time", description = "When they were counted.")
            String asOf)
            implements JsonBodyConverter.Bulk {
        Instant time() {
            return parseTime("asOf", asOf);
        }
    }

    record NewLimitGroup(
            @Schema(minimum = "1", maximum = "1000000000") long unitsPerBuyer,

            @Schema(description = "1 to 1,000 SKUs that the sale has loaded.")
            List<String> skus)
            implements JsonBodyConverter.Bulk {
        LimitGroup toGroup(String name) {
            if (skus.isEmpty()) {
                throw new IllegalArgumentException("'skus' is empty. Name some, or remove the group with DELETE.");
            }
            return new LimitGroup(name, unitsPerBuyer, skus);
        }
    }

    record Progress(
            @Schema(description = "The id of the last event handled, or empty for none.")
            String handled) {}

    record Rules(
            @Schema(description = "Units of each SKU that one buyer may hold or own.")
            @JsonSetter(nulls = Nulls.SET)
            @Nullable
            Long buyerLimit,

            @Schema(format = "date-time") @JsonSetter(nulls = Nulls.SET) @Nullable
            String opensAt,

            @Schema(format = "date-time") @JsonSetter(nulls = Nulls.SET) @Nullable
            String closesAt,

            @Schema(
                    description = "How long Redis keeps an order after its last change; 0 keeps everything. If it is"
                            + " left out, a new sale keeps everything and an existing one keeps its retention.")
            @JsonSetter(nulls = Nulls.SET)
            @Nullable
            Long retentionSeconds) {
        private static final long KEEP_EVERYTHING = 0;

        static Rules of(SaleRules rules) {
            return new Rules(
                    rules.buyerLimit().isPresent() ? rules.buyerLimit().getAsLong() : null,
                    rules.opensAt().map(Instant::toString).orElse(null),
                    rules.closesAt().map(Instant::toString).orElse(null),
                    rules.retention().map(Rules::secondsRoundedUp).orElse(null));
        }

        /** Up, so that rules that are read and sent back never shorten a retention that was set from Java. */
        private static long secondsRoundedUp(Duration time) {
            return time.plusSeconds(1).minusNanos(1).toSeconds();
        }

        SaleRules toRules() {
            SaleRules rules =
                    buyerLimit == null ? SaleRules.none() : SaleRules.none().withBuyerLimit(buyerLimit);
            rules = opensAt == null ? rules : rules.withOpensAt(parseTime("opensAt", opensAt));
            rules = closesAt == null ? rules : rules.withClosesAt(parseTime("closesAt", closesAt));
            return retentionSeconds == null || retentionSeconds == KEEP_EVERYTHING
                    ? rules
                    : rules.withRetention(Duration.ofSeconds(retentionSeconds));
        }
    }

    private static Instant parseTime(String field, String text) {
        try {
            return OffsetDateTime.parse(text).toInstant();
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException(
                    "'" + field + "' must be a time with its zone, such as 2030-11-11T09:00:00+08:00.", e);
        }
    }
}

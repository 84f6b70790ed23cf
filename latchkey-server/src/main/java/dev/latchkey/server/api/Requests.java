package dev.latchkey.server.api;

import static io.swagger.v3.oas.annotations.media.Schema.RequiredMode.REQUIRED;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.latchkey.server.http.JsonBodyConverter;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.SaleRules;
import io.swagger.v3.oas.annotations.media.Schema;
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
            @Schema(requiredMode = REQUIRED, example = "buyer-9")
            String buyer,

            @Schema(requiredMode = REQUIRED, description = "1 to 100 lines, taken whole or not at all.")
            List<Line> lines,

            @Schema(description = "Holds the units this long, up to 30 days. Without it they are sold at once.")
            @JsonSetter(nulls = Nulls.SET)
            @Nullable
            Long holdSeconds) {
        Order toOrder(String id) {
            return Order.of(id, buyer, lines.stream().map(Line::toLine).toList());
        }
    }

    /** Some units of one SKU. */
    public record Line(
            @Schema(requiredMode = REQUIRED, example = "BOOT-42")
            String sku,

            @Schema(requiredMode = REQUIRED, minimum = "1", maximum = "1000000000")
            long quantity) {
        OrderLine toLine() {
            return new OrderLine(sku, quantity);
        }
    }

    record NewSale(
            @JsonSetter(nulls = Nulls.SET) @Nullable Rules rules,

            @Schema(description = "Units by SKU.") @JsonSetter(nulls = Nulls.SET) @Nullable
            Map<String, Long> stock)
            implements JsonBodyConverter.Bulk {}

    record NewStock(
            @Schema(requiredMode = REQUIRED, description = "Units by SKU.")
            Map<String, Long> stock) implements JsonBodyConverter.Bulk {}

    record Adjustment(
            @Schema(requiredMode = REQUIRED) String sku,

            @Schema(requiredMode = REQUIRED, description = "Above zero to restock, below to write off.")
            long delta) {}

    record Progress(
            @Schema(requiredMode = REQUIRED, description = "The id of the last event handled, or empty for none.")
            String handled) {}

    record Rules(
            @Schema(description = "Units of each SKU that one buyer may hold or own.")
            @JsonSetter(nulls = Nulls.SET)
            @Nullable
            Long buyerLimit,

            @Schema(format = "date-time") @JsonSetter(nulls = Nulls.SET) @Nullable
            String opensAt,

            @Schema(format = "date-time") @JsonSetter(nulls = Nulls.SET) @Nullable
            String closesAt) {

        static Rules of(SaleRules rules) {
            return new Rules(
                    rules.buyerLimit().isPresent() ? rules.buyerLimit().getAsLong() : null,
                    rules.opensAt().map(Instant::toString).orElse(null),
                    rules.closesAt().map(Instant::toString).orElse(null));
        }

        SaleRules toRules() {
            SaleRules rules =
                    buyerLimit == null ? SaleRules.none() : SaleRules.none().withBuyerLimit(buyerLimit);
            rules = opensAt == null ? rules : rules.withOpensAt(time("opensAt", opensAt));
            return closesAt == null ? rules : rules.withClosesAt(time("closesAt", closesAt));
        }

        private static Instant time(String field, String text) {
            try {
                return OffsetDateTime.parse(text).toInstant();
            } catch (DateTimeParseException e) {
                throw new IllegalArgumentException(
                        "'" + field + "' must be a time with its zone, such as 2030-11-11T09:00:00+08:00.", e);
            }
        }
    }
}

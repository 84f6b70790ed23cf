package dev.latchkey.server.api;

import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleStatus;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.Optional;

/** A sale as it is now, with the sums of all its levels. */
@Schema(name = "Sale")
public record SaleView(
        String name,
        SaleStatus status,

        @Schema(description = "Present while the sale is suspended.")
        Optional<String> suspensionReason,

        Requests.Rules rules,
        long skus,
        long orders,
        long events,
        long total,
        long available,
        long held,
        long sold) {

    /** Reads it from Redis. */
    public static SaleView of(Sale sale) {
        SaleInfo info = sale.info();
        return new SaleView(
                sale.name(),
                info.status(),
                info.suspensionReason(),
                Requests.Rules.of(info.rules()),
                info.skus(),
                info.orders(),
                info.events(),
                info.total(),
                info.available(),
                info.held(),
                info.sold());
    }
}

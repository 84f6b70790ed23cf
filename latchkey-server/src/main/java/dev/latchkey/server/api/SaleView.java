package dev.latchkey.server.api;

import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleOverview;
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

        @Schema(description = "Those that Redis has: not those that the retention has removed.")
        long orders,

        @Schema(description = "All that it has had, also those that the retention has removed.")
        long events,

        long total,

        @Schema(description = "Absent from the answer to a change while many expired holds are being returned.")
        Optional<Long> available,

        @Schema(description = "Absent when available is.") Optional<Long> held,

        long sold) {

    /** Reads it from Redis. */
    public static SaleView of(Sale sale) {
        return of(sale.name(), sale.info(), true);
    }

    /**
     * Reads it without waiting for expired holds to be returned. That wait could time out, and a change that succeeded
     * would then be answered with an error.
     */
    public static SaleView afterChange(Sale sale) {
        SaleOverview overview = sale.overview();
        return of(sale.name(), overview.info(), !overview.backlog());
    }

    private static SaleView of(String name, SaleInfo info, boolean exact) {
        return new SaleView(
                name,
                info.status(),
                info.suspensionReason(),
                Requests.Rules.of(info.rules()),
                info.skus(),
                info.orders(),
                info.events(),
                info.total(),
                exact ? Optional.of(info.available()) : Optional.empty(),
                exact ? Optional.of(info.held()) : Optional.empty(),
                info.sold());
    }
}

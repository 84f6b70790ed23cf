package dev.latchkey.server.orders;

import dev.latchkey.server.api.OrderView;
import dev.latchkey.stock.OrderState;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** An order and what has happened to it, for people to read. The components are the fields of the JSON. */
@Schema(name = "OrderHistory")
public record OrderHistoryView(
        OrderView order,

        @Schema(description = "LEDGER if Redis no longer has the order.")
        Source source,

        @Schema(description = "Oldest first.") List<Step> steps,

        @Schema(description = "Whether the steps are all of the order's events.")
        boolean complete,

        @Schema(description = "Sentences on what is missing and why. Show them with the steps.")
        List<String> notes) {

    /** Where the order was found. */
    public enum Source {
        REDIS,
        LEDGER
    }

    /** One thing that happened. */
    @Schema(name = "OrderStep")
    public record Step(
            Instant time,

            @Schema(description = "For people; its wording may change.", example = "Held 2 × BOOT")
            String description,

            @Schema(description = "The order's state afterwards, if the step tells it.")
            Optional<OrderState> state,

            @Schema(description = "The deadline of the hold, if the step gave it one.")
            Optional<Instant> expiresAt,

            @Schema(description = "Absent from a step that comes from the ledger.")
            Optional<String> eventId) {}
}

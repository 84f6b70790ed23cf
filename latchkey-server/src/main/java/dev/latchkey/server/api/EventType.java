package dev.latchkey.server.api;

import dev.latchkey.stock.SaleEvent;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** The name of each kind of {@link SaleEvent} in the API. */
@Schema(enumAsRef = true, description = "A later release may add types. Skip those that you do not know.")
enum EventType {
    CREATED(SaleEvent.Created.class),
    RULES_CHANGED(SaleEvent.RulesChanged.class),
    STATUS_CHANGED(SaleEvent.StatusChanged.class),
    LOADED(SaleEvent.Loaded.class),
    ADJUSTED(SaleEvent.Adjusted.class),
    RECOUNTED(SaleEvent.Recounted.class),
    GROUP_LIMITED(SaleEvent.GroupLimited.class),
    BOUGHT(SaleEvent.Bought.class),
    RESERVED(SaleEvent.Reserved.class),
    AMENDED(SaleEvent.Amended.class),
    EXTENDED(SaleEvent.Extended.class),
    CONFIRMED(SaleEvent.Confirmed.class),
    CANCELLED(SaleEvent.Cancelled.class),
    CANCELLED_EARLY(SaleEvent.CancelledEarly.class),
    CANCELLED_LATE(SaleEvent.CancelledLate.class),
    EXPIRED(SaleEvent.Expired.class),
    LINES_REFUNDED(SaleEvent.LinesRefunded.class),
    REFUNDED(SaleEvent.Refunded.class),
    RESTORED(SaleEvent.Restored.class),
    TOTAL_RESTORED(SaleEvent.TotalRestored.class),
    HOLDS_EXTENDED(SaleEvent.HoldsExtended.class);

    private static final Map<Class<?>, EventType> BY_CLASS =
            Arrays.stream(values()).collect(Collectors.toUnmodifiableMap(type -> type.eventClass, type -> type));

    private final Class<? extends SaleEvent> eventClass;

    EventType(Class<? extends SaleEvent> eventClass) {
        this.eventClass = eventClass;
    }

    static EventType of(SaleEvent event) {
        return of(event.getClass());
    }

    static EventType of(Class<?> eventClass) {
        return Objects.requireNonNull(BY_CLASS.get(eventClass), eventClass::getName);
    }
}

package dev.latchkey.sql;

import dev.latchkey.stock.OrderRecord;
import java.time.Instant;

/**
 * An order as the ledger has it. The times are by Redis's clock.
 *
 * @param order its state after the last event that the ledger has applied
 * @param createdAt when it was placed or, if the ledger first met it in a recovery or after a retention, about then
 * @param updatedAt when it last changed
 */
public record RecordedOrder(OrderRecord order, Instant createdAt, Instant updatedAt) {}

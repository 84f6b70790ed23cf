package dev.latchkey.sql;

import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderState;

/**
 * An order that was accepted, and that a recovery could not keep. Refund any payment for it. Its id stays used.
 *
 * @param order its id, buyer and lines
 * @param state what it was when it gave way: {@code HELD} or {@code SOLD}
 * @param cause why it gave way
 */
public record DisplacedOrder(Order order, OrderState state, Cause cause) {
    /** Why an order gave way. */
    public enum Cause {
        /** Its units had gone to others too. The sale now has it as cancelled if it was held, or else as refunded. */
        OVERSOLD,
        /** Redis and the ledger had different orders under its id, and the sale keeps the other, whose payment must stay. */
        ID_REUSED
    }
}

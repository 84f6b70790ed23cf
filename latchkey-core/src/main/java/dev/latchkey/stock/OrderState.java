package dev.latchkey.stock;

/** Where an order stands. The last three are final, and its units and the buyer's allowance have then been returned. */
public enum OrderState {
    /** Reserved, until it is confirmed or cancelled or expires. */
    HELD,
    /** Bought, or reserved and confirmed. */
    SOLD,
    /** Cancelled while held, or before the order arrived. */
    CANCELLED,
    /** Held past its deadline. */
    EXPIRED,
    /** Sold and then refunded. */
    REFUNDED
}

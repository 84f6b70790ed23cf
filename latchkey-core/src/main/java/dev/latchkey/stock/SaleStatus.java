package dev.latchkey.stock;

/** What the operator has set. In each, existing orders can be confirmed, cancelled and refunded. */
public enum SaleStatus {
    /** Takes new orders, within the opening hours of its rules. */
    OPEN,
    /** Takes no new orders until it is resumed. */
    PAUSED,
    /** Takes no new orders, for good. */
    ENDED
}

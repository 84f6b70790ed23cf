package dev.latchkey.stock;

/** Whether a sale trades. Unless it is suspended, existing orders can be confirmed, cancelled and refunded. */
public enum SaleStatus {
    /** Takes new orders, within the opening hours of its rules. */
    OPEN,
    /** Takes no new orders until it is resumed. */
    PAUSED,
    /** Takes no new orders, for good. */
    ENDED,
    /** Has lost some of its history, or may have. Order calls throw until it is recovered or resumed; reads work. */
    SUSPENDED
}

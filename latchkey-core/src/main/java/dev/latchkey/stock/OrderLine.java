package dev.latchkey.stock;

import dev.latchkey.internal.input.Require;

/**
 * Some units of one SKU.
 *
 * @param sku any text of 1 to 256 characters
 * @param quantity from 1 to 1,000,000,000
 */
public record OrderLine(String sku, long quantity) {
    /** Refuses a SKU or a quantity that is out of range with {@link IllegalArgumentException}. */
    public OrderLine {
        StockLimits.checkId("A SKU", sku);
        Require.between("The quantity of a SKU in an order", quantity, 1, StockLimits.QUANTITY);
    }
}

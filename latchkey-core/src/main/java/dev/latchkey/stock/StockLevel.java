package dev.latchkey.stock;

/**
 * One SKU's units at one moment: {@code total = available + held + sold}.
 *
 * @param sku the SKU
 * @param total what was loaded, plus adjustments
 * @param available what can be ordered
 * @param held what is reserved and has not expired
 * @param sold what is bought or confirmed, and not refunded
 */
public record StockLevel(String sku, long total, long available, long held, long sold) {}

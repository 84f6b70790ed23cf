package dev.latchkey.stock;

import dev.latchkey.internal.input.Require;
import java.time.Duration;
import java.util.Objects;

/**
 * The stock engine's limits on what callers pass in, for checking input before anything is sent. They keep every script
 * short and every number exact in Lua.
 */
public final class StockLimits {
    /** Characters in a sale's name, an id, a buyer, a SKU or a group. */
    public static final int ID_LENGTH = 256;

    /** Lines in one cart. */
    public static final int CART_LINES = 100;

    /** Units of one SKU in one order, and the highest buyer limit. */
    public static final long QUANTITY = 1_000_000_000L;

    /** Units of one SKU in a sale. */
    public static final long TOTAL = 1_000_000_000_000L;

    /** SKUs in one sale. */
    public static final int SKUS = 5_000_000;

    /** SKUs in one read of levels, and in one limit group. */
    public static final int SKUS_AT_ONCE = 1_000;

    /** Limit groups that have the same SKU. */
    public static final int GROUPS_PER_SKU = 2;

    /** SKUs in a limit group that does not count towards {@link #SKUS_IN_LARGE_GROUPS}. */
    public static final int SMALL_GROUP = 20;

    /** SKUs in all of a sale's larger limit groups together. These limits bound the work of checking one cart. */
    public static final int SKUS_IN_LARGE_GROUPS = 2_000;

    /** Limit groups in one sale. */
    public static final int LIMIT_GROUPS = 100_000;

    /** Items in one page. */
    public static final int PAGE = 10_000;

    /** Events in one order's history. */
    public static final int HISTORY = 1_000;

    /** The longest hold. */
    public static final Duration HOLD = Duration.ofDays(30);

    /** The longest retention. */
    public static final Duration RETENTION = Duration.ofDays(36_500);

    /** How far a recount's time may be ahead of Redis's clock. */
    public static final Duration RECOUNT_LEAD = Duration.ofSeconds(5);

    private StockLimits() {}

    /**
     * Returns the text if it can serve as a sale's name, an id, a buyer, a SKU or a group.
     *
     * @param what names the text at the start of the exception's message, such as "A SKU"
     * @throws IllegalArgumentException if it is empty, too long or not valid Unicode
     */
    public static String checkId(String what, String text) {
        return Require.text(what, text, 1, ID_LENGTH);
    }

    /**
     * Returns the total if a load would take it for this SKU.
     *
     * @throws IllegalArgumentException if the SKU or the total is out of range
     */
    public static long checkTotal(String sku, Long total) {
        String what = "The total of SKU '" + checkId("A SKU", sku) + "'";
        return Require.between(what, Objects.requireNonNull(total, () -> what + " is null."), 0, TOTAL);
    }
}

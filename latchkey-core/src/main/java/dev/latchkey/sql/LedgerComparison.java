package dev.latchkey.sql;

import dev.latchkey.stock.StockLevel;
import java.util.List;
import java.util.Optional;

/**
 * The ledger's levels beside Redis's.
 *
 * @param skus how many SKUs either side has
 * @param differing how many of them differ
 * @param differences the first 1,000 of those
 */
public record LedgerComparison(long skus, long differing, List<Difference> differences) {
    /**
     * One SKU's two levels.
     *
     * @param sku the SKU
     * @param ledger empty if the ledger lacks it
     * @param redis empty if Redis lacks it
     */
    public record Difference(String sku, Optional<StockLevel> ledger, Optional<StockLevel> redis) {}

    /** Returns whether no SKU differs. */
    public boolean consistent() {
        return differing == 0;
    }
}

package dev.latchkey.stock;

import java.util.List;

/**
 * The stored levels beside those that the order records add up to, both as of the moment the check began.
 *
 * @param verdict whether they agree
 * @param orders how many order records were counted
 * @param differences the SKUs whose levels differ, sorted by SKU; empty unless the verdict is {@link Verdict#DIFFERENT}
 */
public record Reconciliation(Verdict verdict, long orders, List<Difference> differences) {
    /** The result of the check. */
    public enum Verdict {
        /** Every level is what the records add up to. */
        CONSISTENT,
        /** Some levels are not. */
        DIFFERENT,
        /** The sale changed too much during the check, or was replaced. Run it again when it is quieter. */
        INCONCLUSIVE
    }

    /**
     * One SKU's two levels.
     *
     * @param stored the level that orders are checked against; all zero if the SKU has none
     * @param recomputed the stored total, with the held and sold units of the order records
     */
    public record Difference(StockLevel stored, StockLevel recomputed) {}

    /** Returns whether the verdict is {@link Verdict#CONSISTENT}. */
    public boolean consistent() {
        return verdict == Verdict.CONSISTENT;
    }
}

package dev.latchkey.internal.stock.calls;

import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.stock.CursorGoneException;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.SaleSuspendedException;
import java.util.Optional;

/** Makes the exceptions that batched and single calls on a sale have in common. */
public final class SaleErrors {
    /** The advice after an unknown outcome, for a call that has no id. */
    public static final String REPEAT = "Repeat the call with the same arguments.";

    private SaleErrors() {}

    public static RuntimeException ofWrite(Failure failure) {
        return ofWrite(failure, REPEAT);
    }

    /** A write without an answer is unknown even if it was never sent, so that callers have one case to handle. */
    public static RuntimeException ofWrite(Failure failure, String advice) {
        return failure.kind() == Failure.Kind.UNAVAILABLE
                ? new OutcomeUnknownException(failure.message() + " " + advice, failure.cause())
                : failure.toWriteException(advice);
    }

    /**
     * Returns the exception for a script's answer that the sale is missing or suspended.
     *
     * @param suspension the reason, or empty if the sale is missing
     * @param inDoubt whether an earlier copy of this write got no answer. Then the outcome is unknown: that copy may have
     *     run before the loss, so that a recovery brings it back, or it may still run
     */
    public static RuntimeException missingOrSuspended(
            String sale, Optional<String> suspension, boolean inDoubt, String advice) {
        RuntimeException refusal = suspension.isPresent()
                ? new SaleSuspendedException(suspensionMessage(sale, suspension.get()))
                : noSuchSale(sale);
        return inDoubt ? new OutcomeUnknownException(refusal.getMessage() + " " + advice, null) : refusal;
    }

    private static NoSuchSaleException noSuchSale(String name) {
        return new NoSuchSaleException(
                "There is no sale '" + name + "' in Redis. If it is new, create it."
                        + " If Redis has lost it, run recover, or rebuild it from the ledger: loading it afresh would sell its stock twice.");
    }

    static CursorGoneException cursorGone(String name, String reason) {
        return new CursorGoneException("Sale '" + name + "' does not have the event that the cursor names. " + reason
                + " Events may have been missed: read again from the start, with an empty cursor, and compare your"
                + " records with the sale's orders.");
    }

    public static String suspensionMessage(String name, String reason) {
        return "Sale '" + name + "' is suspended because " + reason
                + ". An operator must run recover or, if there is no ledger, check what was lost and resume it.";
    }
}

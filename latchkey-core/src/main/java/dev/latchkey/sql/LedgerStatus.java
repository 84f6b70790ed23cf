package dev.latchkey.sql;

import java.util.Optional;

/**
 * How the ledger stands with one sale.
 *
 * @param state whether it can read on
 * @param stoppedReason why it cannot and what to do; empty if the state is {@code OK} or {@code PURGED}
 * @param position the id of the last event that it has applied or refused
 * @param applied how many of the sale's events lie up to that position
 * @param lag how many lie after it; 0 unless the state is {@code OK} or {@code STALLED}
 * @param refused how many refused events are on record
 */
public record LedgerStatus(
        State state, Optional<String> stoppedReason, Optional<String> position, long applied, long lag, long refused) {
    /** Whether the sale in Redis continues the history in the ledger. */
    public enum State {
        /** It does, and the ledger is keeping up or catching up. */
        OK,
        /** The sale had ended or was seen purged, Redis no longer has it, and no client knows it as lost. */
        PURGED,
        /** Redis no longer has the sale, though it was not purged; or it is being rebuilt. */
        SALE_MISSING,
        /** Redis has the sale, but not the last event that the ledger applied; or it is being recovered. */
        EVENTS_LOST,
        /** Redis has another sale of this name. */
        DIFFERENT_SALE,
        /** The history is whole, but the last attempt to apply its next events failed, or none has been made for a minute. */
        STALLED;

        /** Returns whether the ledger has events that Redis has lost, so that the sale needs a recovery. */
        public boolean isLoss() {
            return this == SALE_MISSING || this == EVENTS_LOST;
        }
    }
}

package dev.latchkey.lab.chaos.checker;

import java.util.Set;

/**
 * Data that a fault took from a primary, as the run knows it from causing that fault. Nothing else may ever be lost.
 *
 * @param subjects what was on that server: the sale, the locks whose values were, and the probe locks
 * @param fromNanos all that was written before this time survived
 * @param toNanos when the server was dead
 */
public record Loss(Cause cause, Set<String> subjects, long fromNanos, long toNanos) {
    /** How the data went. */
    public enum Cause {
        /** The server came back empty or from a snapshot. */
        CRASH,
        /** A replica was promoted that had been cut off for long enough for clients to go on without it. */
        UNREPLICATED,
        /** A replica was promoted during a slot's move. No write is lost, but keys seem missing until the move ends. */
        SPLIT
    }

    boolean mayUndo(Operation operation) {
        return operation.touches(fromNanos, toNanos)
                && (cause == Cause.CRASH || (cause == Cause.UNREPLICATED && operation.unreplicated()));
    }
}

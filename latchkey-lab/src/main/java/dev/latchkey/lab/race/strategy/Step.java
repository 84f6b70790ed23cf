package dev.latchkey.lab.race.strategy;

import java.time.Instant;
import java.time.temporal.ChronoUnit;

/**
 * One thing that happened to an order.
 *
 * @param units the stock that was read or written; 0 for other kinds
 * @param atMicros by the wall clock, which all processes of a race share
 */
public record Step(Kind kind, int units, long atMicros) {
    /** What happened. */
    public enum Kind {
        READ,
        WROTE,
        /** The stock engine accepted the order. */
        BOUGHT,
        /** The stock engine had no unit left. */
        SOLD_OUT,
        /** The lock's servers were in no state to grant it. */
        DENIED,
        /** A fence refused the order's token. */
        REFUSED,
        /** The next command frees the lock. */
        RELEASING,
        /** The release threw, because the lock was no longer this order's. */
        RELEASE_THREW,
        PAUSED,
        RESUMED
    }

    /** Returns the present time in the unit of {@link #atMicros}. */
    public static long nowMicros() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }
}

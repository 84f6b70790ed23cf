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
    /** What happened, in the words of a timeline. */
    public enum Kind {
        READ("reads stock = %s"),
        WROTE("writes stock = %s and sells unit %s"),
        BOUGHT("sells a unit"),
        SOLD_OUT("finds no unit left"),
        DENIED("is not granted the lock"),
        REFUSED("is refused by the fence, and sells nothing"),
        RELEASING("begins its release"),
        RELEASE_THREW("learns from its release that the lock was lost"),
        PAUSED("stalls"),
        RESUMED("goes on");

        private final String text;

        Kind(String text) {
            this.text = text;
        }
    }

    /** Returns the present time in the unit of {@link #atMicros}. */
    public static long nowMicros() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }

    /** Returns whether the buyer has a unit now, whatever comes after this step. */
    public boolean sells() {
        return kind == Kind.WROTE || kind == Kind.BOUGHT;
    }

    /** Returns the step's line in a timeline. */
    public String describe() {
        return kind.text.formatted(units, units + 1);
    }
}

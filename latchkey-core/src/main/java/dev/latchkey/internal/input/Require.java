package dev.latchkey.internal.input;

import java.time.Duration;
import java.util.Locale;
import java.util.Objects;

/** Refuses a bad argument with a message that names it and the allowed range. */
public final class Require {
    private Require() {}

    /**
     * Returns the text if its length is in range and UTF-8 can carry it. Half a surrogate pair would be sent as a
     * question mark, and two different texts would then be the same to Redis.
     */
    public static String text(String what, String text, int minLength, int maxLength) {
        Objects.requireNonNull(text, () -> what + " is null.");
        if (text.length() < minLength || text.length() > maxLength) {
            throw new IllegalArgumentException(String.format(
                    Locale.ROOT,
                    "%s must have %,d to %,d characters, but has %,d.",
                    what,
                    minLength,
                    maxLength,
                    text.length()));
        }
        for (int i = 0; i < text.length(); ) {
            int codePoint = text.codePointAt(i);
            if (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE) {
                throw new IllegalArgumentException(what + " has half of a surrogate pair at index " + i
                        + ". Pass valid Unicode, and do not cut text inside a character.");
            }
            i += Character.charCount(codePoint);
        }
        return text;
    }

    /** Returns the number if it lies between the two limits, inclusive. */
    public static long between(String what, long value, long min, long max) {
        if (value < min || value > max) {
            throw new IllegalArgumentException(
                    String.format(Locale.ROOT, "%s must be from %,d to %,d, but is %,d.", what, min, max, value));
        }
        return value;
    }

    /** Returns the duration if it lies between the two limits, inclusive. */
    public static Duration between(String what, Duration value, Duration min, Duration max) {
        Objects.requireNonNull(value, () -> what + " is null.");
        if (value.compareTo(min) < 0 || value.compareTo(max) > 0) {
            throw new IllegalArgumentException(
                    what + " must be from " + spell(min) + " to " + spell(max) + ", but is " + spell(value) + ".");
        }
        return value;
    }

    /** Spells a duration for a message, in the largest unit that divides it. */
    public static String spell(Duration duration) {
        long seconds = duration.getSeconds();
        if (duration.getNano() == 0) {
            long days = duration.toDays();
            return days > 1 && duration.equals(Duration.ofDays(days)) ? days + " days" : seconds + " s";
        }
        boolean wholeMillis = duration.getNano() % 1_000_000 == 0 && seconds == (int) seconds;
        return wholeMillis ? duration.toMillis() + " ms" : duration.toString();
    }
}

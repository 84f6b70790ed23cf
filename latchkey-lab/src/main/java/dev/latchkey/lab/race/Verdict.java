package dev.latchkey.lab.race;

import dev.latchkey.lab.cli.Labels;
import com.fasterxml.jackson.annotation.JsonValue;

/** How a cell ended. */
enum Verdict {
    EXACT,
    OVERSOLD,
    /** The shops say sold out, and buyers got fewer units than there were. */
    UNDERSOLD,
    /** Stock is left that nobody can buy. */
    STUCK;

    static Verdict of(int stock, int sold, int unitsLeft) {
        if (sold + unitsLeft > stock) {
            return OVERSOLD;
        }
        if (unitsLeft > 0) {
            return STUCK;
        }
        return sold == stock ? EXACT : UNDERSOLD;
    }

    @JsonValue
    @Override
    public String toString() {
        return Labels.of(this);
    }
}

package dev.latchkey.lab.race;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.latchkey.lab.cli.Labels;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The result of one strategy in one scenario, and one object of the JSON output.
 *
 * @param resumedAfterMillis from a holder's death to the next sale; null if none died or no sale followed
 * @param waitedForReplica whether the lock was refused while replication was cut
 */
record Cell(
        Recipe strategy,
        Scenario scenario,
        int stock,
        int sold,
        int unitsLeft,
        int freedByNonOwner,
        long ordersPerSecond,
        long p99Millis,
        @Nullable Long resumedAfterMillis,
        boolean waitedForReplica,
        @JsonIgnore Optional<Timeline> timeline) {
    /** How a cell ended. */
    enum Verdict {
        EXACT,
        OVERSOLD,
        /** The shops say sold out, and buyers got fewer units than there were. */
        UNDERSOLD,
        /** Stock is left that nobody can buy. */
        STUCK;

        @Override
        public String toString() {
            return Labels.of(this);
        }
    }

    @JsonProperty
    int oversold() {
        return Math.max(0, sold - stock);
    }

    @JsonProperty
    Verdict verdict() {
        if (sold + unitsLeft > stock) {
            return Verdict.OVERSOLD;
        } else if (unitsLeft > 0) {
            return Verdict.STUCK;
        }
        return sold == stock ? Verdict.EXACT : Verdict.UNDERSOLD;
    }

    @JsonProperty
    Verdict expected() {
        if (strategy.exactIn().contains(scenario)) {
            return Verdict.EXACT;
        }
        return strategy == Recipe.SETNX_NO_EXPIRY && scenario == Scenario.KILLED ? Verdict.STUCK : Verdict.OVERSOLD;
    }

    String summary() {
        return "%-11s %-17s sold %s of %s: %s".formatted(scenario, strategy, sold, stock, verdict());
    }

    /** Returns a sentence if this cell did not end as it should. */
    Optional<String> surprise() {
        return verdict() == expected()
                ? Optional.empty()
                : Optional.of("%s in %s should be %s but was %s: it sold %s of %s, with %s left."
                        .formatted(strategy, scenario, expected(), verdict(), sold, stock, unitsLeft));
    }
}

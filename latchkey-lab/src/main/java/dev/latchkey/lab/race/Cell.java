package dev.latchkey.lab.race;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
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
    @JsonProperty
    int oversold() {
        return Math.max(0, sold - stock);
    }

    @JsonProperty
    Verdict verdict() {
        return Verdict.of(stock, sold, unitsLeft);
    }

    @JsonProperty
    Verdict expected() {
        return strategy.expectedIn(scenario);
    }

    /** Returns a sentence if this cell did not end as it should. */
    Optional<String> surprise() {
        return verdict() == expected()
                ? Optional.empty()
                : Optional.of("%s in %s should be %s but was %s: it sold %s of %s, with %s left."
                        .formatted(strategy, scenario, expected(), verdict(), sold, stock, unitsLeft));
    }
}

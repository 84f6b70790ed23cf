package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Step;
import java.util.List;
import java.util.Optional;

/** A shop's reply to one request for a unit. If it is neither a sale nor sold out, the buyer may try again. */
record Answer(int shop, List<Step> steps) {
    boolean sold() {
        return steps.stream().anyMatch(Step::sells);
    }

    boolean soldOut() {
        return step(Step.Kind.SOLD_OUT).isPresent() || (step(Step.Kind.READ).isPresent() && unit() <= 0);
    }

    /** Returns the stock that the order read, which is the number of the unit it went for; 0 if it read none. */
    int unit() {
        return step(Step.Kind.READ).map(Step::units).orElse(0);
    }

    boolean wasStalled() {
        return step(Step.Kind.PAUSED).isPresent();
    }

    Optional<Step> step(Step.Kind kind) {
        return steps.stream().filter(step -> step.kind() == kind).findFirst();
    }
}

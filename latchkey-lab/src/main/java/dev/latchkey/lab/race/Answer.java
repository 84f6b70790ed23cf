package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Step;
import java.util.List;
import java.util.Optional;

/** A shop's reply to one request for a unit. */
record Answer(Outcome outcome, List<Step> steps) {
    /** What the buyer is told. */
    enum Outcome {
        SOLD,
        SOLD_OUT,
        TRY_AGAIN
    }

    /** A write is a sale, whatever came after it. */
    static Answer of(List<Step> steps) {
        if (steps.stream().anyMatch(step -> step.kind() == Step.Kind.WROTE || step.kind() == Step.Kind.BOUGHT)) {
            return new Answer(Outcome.SOLD, steps);
        }
        boolean empty = steps.stream()
                .anyMatch(step ->
                        step.kind() == Step.Kind.SOLD_OUT || (step.kind() == Step.Kind.READ && step.units() <= 0));
        return new Answer(empty ? Outcome.SOLD_OUT : Outcome.TRY_AGAIN, steps);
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

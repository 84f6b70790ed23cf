package dev.latchkey.lab.race.strategy;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The record of one request. Each step that a strategy notes is also a place where the race can stall it. */
public final class Order {
    private final List<Step> steps = new ArrayList<>();
    private final Function<Step.Kind, Optional<Runnable>> stallAfter;

    /** Creates an order that asks, after each step, whether there is a stall to sit through. */
    public Order(Function<Step.Kind, Optional<Runnable>> stallAfter) {
        this.stallAfter = stallAfter;
    }

    void read(int units) {
        reach(Step.Kind.READ, units);
    }

    void wrote(int units) {
        reach(Step.Kind.WROTE, units);
    }

    /** An order that reads nothing is stalled here instead: just before the command that writes. */
    void ordering() {
        sitThrough(Step.Kind.READ);
    }

    void bought() {
        reach(Step.Kind.BOUGHT, 0);
    }

    void soldOut() {
        reach(Step.Kind.SOLD_OUT, 0);
    }

    void refused() {
        reach(Step.Kind.REFUSED, 0);
    }

    void releasing() {
        reach(Step.Kind.RELEASING, 0);
    }

    /** Notes that taking the lock threw. */
    public void denied() {
        reach(Step.Kind.DENIED, 0);
    }

    /** Notes that the release found the lock gone. */
    public void releaseThrew() {
        reach(Step.Kind.RELEASE_THREW, 0);
    }

    /** Returns what has happened so far, in order. */
    public List<Step> steps() {
        return List.copyOf(steps);
    }

    private void reach(Step.Kind kind, int units) {
        note(kind, units);
        sitThrough(kind);
    }

    private void sitThrough(Step.Kind kind) {
        stallAfter.apply(kind).ifPresent(stall -> {
            note(Step.Kind.PAUSED, 0);
            stall.run();
            note(Step.Kind.RESUMED, 0);
        });
    }

    private void note(Step.Kind kind, int units) {
        steps.add(new Step(kind, units, Step.nowMicros()));
    }
}

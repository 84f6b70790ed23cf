package dev.latchkey.lab.race.strategy;

import java.util.ArrayList;
import java.util.List;

/** The record of one request. Each step that a strategy notes is also a place where the race can stall it. */
public final class Order {
    private final List<Step> steps = new ArrayList<>();
    private final Breakpoint breakpoint;

    public Order(Breakpoint breakpoint) {
        this.breakpoint = breakpoint;
    }

    /** Notes a step that neither reads nor writes the stock. */
    public void note(Step.Kind kind) {
        note(kind, 0);
    }

    void note(Step.Kind kind, int units) {
        steps.add(new Step(kind, units, Step.nowMicros()));
        stallIfSetAt(kind);
    }

    void stallIfSetAt(Step.Kind kind) {
        if (breakpoint.claim(kind)) {
            note(Step.Kind.PAUSED);
            breakpoint.stall();
            note(Step.Kind.RESUMED);
        }
    }

    /** Returns what has happened so far, in order. */
    public List<Step> steps() {
        return List.copyOf(steps);
    }
}

package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Step;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The recorded events of two orders that read the same unit: a stalled one, and a rival that sold it meanwhile.
 *
 * @param soldMeanwhile how many different units were sold during the stall, the rival's included
 */
record Timeline(Answer stalled, Answer rival, int soldMeanwhile, List<Event> events) {
    static final String KEY_EXPIRES = "loses the lock: its key expires";

    /** Something that happened in a shop. */
    record Event(long atMicros, int shop, String what) {}

    /** Finds such a pair, if the cell had one. */
    static Optional<Timeline> of(Receipts receipts, List<Event> faults) {
        return receipts.stalled().stream()
                .filter(stalled -> stalled.unit() > 0)
                .flatMap(stalled -> receipts.firstSaleOf(stalled.unit()).stream()
                        .filter(rival -> time(rival, Step.Kind.READ) < time(stalled, Step.Kind.RESUMED))
                        .map(rival -> of(stalled, rival, soldDuringStall(stalled, receipts), faults)))
                .findFirst();
    }

    /** Returns whether the stalled order's lease ran out. A rival can also get in after a failover or a wrong release. */
    boolean leaseRanOut() {
        return events.stream()
                .anyMatch(
                        event -> event.shop() == stalled.shop() && event.what().equals(KEY_EXPIRES));
    }

    private static int soldDuringStall(Answer stalled, Receipts receipts) {
        return receipts.unitsSoldBetween(time(stalled, Step.Kind.READ), time(stalled, Step.Kind.RESUMED));
    }

    private static Timeline of(Answer stalled, Answer rival, int soldMeanwhile, List<Event> faults) {
        Stream<Event> steps = Stream.of(stalled, rival)
                .flatMap(answer -> answer.steps().stream()
                        .filter(step -> step.kind() != Step.Kind.RELEASING)
                        .map(step -> new Event(step.atMicros(), answer.shop(), step.describe())));
        List<Event> events = Stream.concat(steps, faults.stream())
                .sorted(Comparator.comparingLong(Event::atMicros))
                .toList();
        return new Timeline(stalled, rival, soldMeanwhile, events);
    }

    private static long time(Answer answer, Step.Kind kind) {
        return answer.step(kind).orElseThrow().atMicros();
    }
}

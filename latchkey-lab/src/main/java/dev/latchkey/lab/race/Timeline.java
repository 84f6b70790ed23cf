package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Step;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The recorded events of two orders that read the same unit: a stalled one, and a rival that sold it meanwhile.
 *
 * @param soldTwice false if the stalled order was refused
 */
record Timeline(int unit, boolean soldTwice, int stalledShop, int rivalShop, List<Event> events) {
    /** Something that happened in a shop. */
    record Event(long atMicros, int shop, String what) {}

    /** Finds such a pair, if the cell had one. */
    static Optional<Timeline> of(Ledger ledger, List<Event> marks) {
        return ledger.stalled().stream()
                .filter(stalled -> stalled.answer().unit() > 0)
                .flatMap(stalled -> ledger
                        .firstSaleOf(stalled.answer().unit())
                        .filter(rival ->
                                time(rival.answer(), Step.Kind.READ) < time(stalled.answer(), Step.Kind.RESUMED))
                        .map(rival -> of(stalled, rival, marks))
                        .stream())
                .findFirst();
    }

    private static Timeline of(Ledger.Receipt stalled, Ledger.Receipt rival, List<Event> marks) {
        List<Event> events = Stream.of(events(stalled), events(rival), marks.stream())
                .flatMap(Function.identity())
                .sorted(Comparator.comparingLong(Event::atMicros))
                .toList();
        return new Timeline(
                stalled.answer().unit(),
                stalled.answer().outcome() == Answer.Outcome.SOLD,
                stalled.shop(),
                rival.shop(),
                events);
    }

    private static Stream<Event> events(Ledger.Receipt receipt) {
        return receipt.answer().steps().stream()
                .filter(step -> step.kind() != Step.Kind.RELEASING)
                .map(step -> new Event(step.atMicros(), receipt.shop(), describe(step)));
    }

    private static String describe(Step step) {
        return switch (step.kind()) {
            case READ -> "reads stock = " + step.units();
            case WROTE -> "writes stock = " + step.units() + " and sells unit " + (step.units() + 1);
            case BOUGHT -> "sells a unit";
            case SOLD_OUT -> "finds no unit left";
            case DENIED -> "is not granted the lock";
            case REFUSED -> "is refused by the fence, and sells nothing";
            case RELEASING -> "begins its release";
            case RELEASE_THREW -> "learns from its release that the lock was lost";
            case PAUSED -> "stalls";
            case RESUMED -> "goes on";
        };
    }

    private static long time(Answer answer, Step.Kind kind) {
        return answer.step(kind).orElseThrow().atMicros();
    }
}

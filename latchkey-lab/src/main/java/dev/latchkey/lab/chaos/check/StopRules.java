package dev.latchkey.lab.chaos.check;

import java.util.ArrayList;
import java.util.List;

/**
 * The sale stops once for a loss and never without one. An accepted call may be written off only if that loss can have
 * undone it, and only as many as the recovery said were missing.
 */
final class StopRules {
    private StopRules() {}

    static List<Finding> check(Fault fault, String sale) {
        List<Loss> losses = fault.lossesOf(sale);
        List<Finding> findings = new ArrayList<>();
        if (fault.stops().size() > losses.size()) {
            String when = losses.isEmpty() ? "though " + fault.name() + " loses nothing" : "again for the same loss";
            String reason = fault.stops().get(losses.size()).reason();
            findings.add(during(fault, "the sale stopped " + when + ": " + reason));
        } else if (fault.stops().isEmpty() && losses.stream().anyMatch(loss -> loss.cause() == Loss.Cause.CRASH)) {
            findings.add(during(fault, "the sale did not stop after " + fault.name()));
        }
        for (Stop stop : fault.stops()) {
            stop.writtenOff().stream()
                    .filter(call -> losses.stream().noneMatch(loss -> loss.mayUndo(call)))
                    .forEach(call -> findings.add(Finding.of(
                            Rule.NO_LOST_ORDER,
                            "order " + call.subject() + " lost an accepted call that " + fault.name()
                                    + " should have kept",
                            List.of(call))));
            // A repeat of a call adds no event.
            long lostEvents = stop.writtenOff().stream()
                    .map(call -> call.kind() + " " + call.subject())
                    .distinct()
                    .count();
            if (lostEvents > stop.missingEvents()) {
                findings.add(Finding.of(
                        Rule.NO_LOST_ORDER,
                        lostEvents + " accepted calls were lost, and the recovery owned up to " + stop.missingEvents(),
                        stop.writtenOff()));
            }
        }
        return findings;
    }

    private static Finding during(Fault fault, String summary) {
        return new Finding(Rule.SUSPENDS_ON_LOSS, summary, List.of(), fault.startNanos(), fault.healedNanos());
    }
}

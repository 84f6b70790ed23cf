package dev.latchkey.lab.chaos.checker;

import java.util.List;

/**
 * One fault, or two that overlap, and the calm afterwards.
 *
 * @param kinds none for the calm before the first fault
 * @param healedNanos when the servers were healthy again, and the sale resumed
 * @param watchedNanos until when the run then waited for progress
 * @param clients those that were running once it was healed
 * @param full whether a server was at its {@code maxmemory}
 */
public record Fault(
        List<String> kinds,
        String target,
        long startNanos,
        long healedNanos,
        long watchedNanos,
        List<String> clients,
        boolean full,
        List<Loss> losses,
        List<Stop> stops) {
    /** Returns the kinds as one name. */
    public String name() {
        return kinds.isEmpty() ? "the start" : String.join(" + ", kinds);
    }

    List<Loss> lossesOf(String subject) {
        return losses.stream().filter(loss -> loss.subjects().contains(subject)).toList();
    }
}

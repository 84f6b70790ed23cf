package dev.latchkey.lab.chaos.check;

import java.util.List;

/**
 * One fault and the calm after it.
 *
 * @param inStepNanos every replica had all that was written before this time, when the fault began
 * @param healedNanos when the servers were healthy again
 * @param watchedNanos until when the run then waited for progress
 * @param promoted whether a replica has been promoted since the fault before, on purpose or not
 * @param clients those that were running once it was healed
 */
public record Fault(
        String kind,
        String target,
        long inStepNanos,
        long startNanos,
        long healedNanos,
        long watchedNanos,
        boolean promoted,
        List<String> clients) {}

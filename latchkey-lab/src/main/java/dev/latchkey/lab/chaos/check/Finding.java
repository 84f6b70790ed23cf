package dev.latchkey.lab.chaos.check;

import java.util.List;

/** A broken rule, the operations that show it, and the time over which it happened. */
public record Finding(Rule rule, String summary, List<Operation> evidence, long fromNanos, long toNanos) {
    static Finding of(Rule rule, String summary, List<Operation> evidence) {
        return new Finding(
                rule,
                summary,
                evidence,
                evidence.stream().mapToLong(Operation::startNanos).min().orElse(Long.MAX_VALUE),
                evidence.stream().mapToLong(Operation::endNanos).max().orElse(Long.MIN_VALUE));
    }

    /** Returns whether any of it happened between these times. */
    public boolean touches(long startNanos, long endNanos) {
        return fromNanos <= endNanos && startNanos <= toNanos;
    }
}

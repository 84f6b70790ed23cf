package dev.latchkey.lab.chaos.check;

import java.util.Comparator;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Tells which of the operations that had ended by a given time ranks highest. */
final class Highest {
    private final NavigableMap<Long, Operation> leaders = new TreeMap<>();

    Highest(Stream<Operation> operations, ToLongFunction<Operation> rank) {
        operations.sorted(Comparator.comparingLong(Operation::endNanos)).forEachOrdered(next -> {
            if (leaders.isEmpty()
                    || rank.applyAsLong(next)
                            > rank.applyAsLong(leaders.lastEntry().getValue())) {
                leaders.put(next.endNanos(), next);
            }
        });
    }

    Optional<Operation> endedBefore(long nanos) {
        return Optional.ofNullable(leaders.lowerEntry(nanos)).map(Map.Entry::getValue);
    }
}

package dev.latchkey.lab.chaos.checker;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Tells which of the operations that had ended by a given time ranks highest. */
final class RunningMaximum {
    private final NavigableMap<Long, Operation> leaders = new TreeMap<>();

    RunningMaximum(List<Operation> operations, ToLongFunction<Operation> rank) {
        operations.stream()
                .sorted(Comparator.comparingLong(Operation::endNanos))
                .forEachOrdered(next -> {
                    Operation leader = endedBefore(Long.MAX_VALUE);
                    if (leader == null || rank.applyAsLong(next) > rank.applyAsLong(leader)) {
                        leaders.put(next.endNanos(), next);
                    }
                });
    }

    @Nullable
    Operation endedBefore(long nanos) {
        Map.Entry<Long, Operation> leader = leaders.lowerEntry(nanos);
        return leader == null ? null : leader.getValue();
    }
}

package dev.latchkey.lab.bench;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * One job, and the contestants that are compared on it.
 *
 * @param contestants how to connect each one, by name, in the order of the report
 * @param longRound if not zero, the waits and shares come from one more round of this length. Starvation ends with its
 *     round, so short rounds would hide it.
 */
public record Workload(String name, String description, Map<String, Supplier<Trial>> contestants, Duration longRound) {
    public Workload(String name, String description, Map<String, Supplier<Trial>> contestants) {
        this(name, description, contestants, Duration.ZERO);
    }

    /** Returns a workload whose contestants are named by their {@code toString()}. */
    public static <C> Workload of(String name, String description, Stream<C> contestants, Function<C, Trial> connect) {
        Map<String, Supplier<Trial>> named = new LinkedHashMap<>();
        contestants.forEach(contestant -> named.put(contestant.toString(), () -> connect.apply(contestant)));
        return new Workload(name, description, named);
    }

    public Workload withLongRound(Duration length) {
        return new Workload(name, description, contestants, length);
    }
}

package dev.latchkey.lab.bench;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * One job, and the contestants that are compared on it.
 *
 * @param contestants how to connect each one, by name, in the order of the report
 */
public record Workload(String name, String description, Map<String, Supplier<Trial>> contestants) {
    /** Returns a workload whose contestants are named by their {@code toString()}. */
    public static <C> Workload of(String name, String description, Stream<C> contestants, Function<C, Trial> connect) {
        Map<String, Supplier<Trial>> named = new LinkedHashMap<>();
        contestants.forEach(contestant -> named.put(contestant.toString(), () -> connect.apply(contestant)));
        return new Workload(name, description, named);
    }
}

package dev.latchkey.lab.bench;

import java.util.List;
import java.util.function.Supplier;

/** One job, and the contestants that are compared on it. */
public record Workload(String name, String description, List<Entry> entries) {
    /** A contestant, and how to connect it for this workload. */
    public record Entry(String contestant, Supplier<Trial> connect) {}
}

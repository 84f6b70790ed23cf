package dev.latchkey.server.importing;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Counts rows by kind, and keeps the first few of each. */
final class RowTally<K extends Enum<K>> {
    private static final int EXAMPLES = 5;

    private final Map<K, Rows> kinds = new TreeMap<>();

    record Example(long row, String detail) {}

    static final class Rows {
        private final List<Example> first = new ArrayList<>();
        private long count;

        List<Example> first() {
            return first;
        }

        long count() {
            return count;
        }
    }

    void add(K kind, long row, String detail) {
        Rows rows = kinds.computeIfAbsent(kind, unused -> new Rows());
        if (rows.count++ < EXAMPLES) {
            rows.first.add(new Example(row, detail));
        }
    }

    Map<K, Rows> kinds() {
        return kinds;
    }
}

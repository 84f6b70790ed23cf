package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.check.Operation;
import dev.latchkey.lab.chaos.client.Message;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Collects the clients' operations as they are printed. Safe for many threads. */
final class Journal {
    private static final int POLL_MILLIS = 20;

    private record Key(String client, long number) {}

    private final Map<Key, Operation> operations = new LinkedHashMap<>();
    private final List<Operation> recent = new ArrayList<>();

    synchronized void add(Message.Entry entry) {
        operations.put(new Key(entry.operation().client(), entry.number()), entry.operation());
        recent.add(entry.operation());
    }

    synchronized List<Operation> operations() {
        return List.copyOf(operations.values());
    }

    /**
     * Waits until the operations that began after a time meet a condition. That time must not go back between calls.
     *
     * @return false if the run's patience ended first
     */
    boolean await(long sinceNanos, Predicate<List<Operation>> condition) throws InterruptedException {
        while (!condition.test(since(sinceNanos))) {
            if (System.nanoTime() - sinceNanos > Plan.PATIENCE.toNanos()) {
                return false;
            }
            Thread.sleep(POLL_MILLIS);
        }
        return true;
    }

    private synchronized List<Operation> since(long nanos) {
        recent.removeIf(operation -> operation.startNanos() < nanos);
        return List.copyOf(recent);
    }
}

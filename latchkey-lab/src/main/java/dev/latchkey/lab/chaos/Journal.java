package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.check.Audit;
import dev.latchkey.lab.chaos.check.Fault;
import dev.latchkey.lab.chaos.check.History;
import dev.latchkey.lab.chaos.check.Operation;
import dev.latchkey.lab.chaos.check.Operation.Kind;
import dev.latchkey.lab.chaos.check.Operation.Result;
import dev.latchkey.lab.chaos.client.Assignment;
import dev.latchkey.lab.chaos.client.Message;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Collects the clients' operations as they are printed. Safe for many threads. */
final class Journal {
    private static final int POLL_MILLIS = 40;

    private record Key(String client, long number) {}

    final long startNanos = System.nanoTime();

    private final Map<Key, Operation> operations = new LinkedHashMap<>();
    private final List<Operation> recent = new ArrayList<>();
    private final List<History.LogLine> log = new ArrayList<>();
    private int largestBatch;

    synchronized void add(Message.Entry entry) {
        operations.put(new Key(entry.operation().client(), entry.number()), entry.operation());
        recent.add(entry.operation());
    }

    /** Records that the operator could not do something that has to work. */
    void operatorFailed(long beganNanos, String remark) {
        long nowNanos = System.nanoTime();
        add(new Message.Entry(
                nowNanos,
                new Operation(
                        "operator",
                        Kind.OPERATE,
                        Assignment.SALE,
                        0,
                        beganNanos,
                        nowNanos,
                        Result.ERROR,
                        null,
                        null,
                        List.of(),
                        false,
                        remark)));
    }

    synchronized void batchSent(int calls) {
        largestBatch = Math.max(largestBatch, calls);
    }

    synchronized void log(String text) {
        log.add(new History.LogLine(System.nanoTime(), text));
    }

    synchronized History history(List<Fault> faults, Audit audit) {
        return new History(
                startNanos,
                Assignment.LOCKS,
                Assignment.SALE,
                operations(),
                faults,
                audit,
                largestBatch,
                List.copyOf(log));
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

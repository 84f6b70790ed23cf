package dev.latchkey.server.locks;

import dev.latchkey.lock.HeldLock;
import dev.latchkey.server.cli.Output;
import dev.latchkey.server.cli.TextTable;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** A held lock as the commands print it. The components are the fields of the JSON. */
record LockView(String name, String holder, Optional<Long> millisLeft, List<String> waiters) {
    private static final int WAITERS_SHOWN = 3;

    static LockView of(HeldLock lock) {
        return new LockView(lock.name(), lock.holder(), lock.timeLeft().map(Duration::toMillis), lock.waiters());
    }

    static void print(List<LockView> locks, Output output) {
        TextTable table = new TextTable(output, "LOCK", "HOLDER", "TIME LEFT", "WAITING");
        locks.forEach(lock -> table.add(lock.name, lock.holder, lock.timeLeft(), lock.queue()));
        table.print();
    }

    private String timeLeft() {
        return millisLeft
                .map(millis -> String.format(Locale.ROOT, "%.1f s", millis / 1000.0))
                .orElse("no expiry");
    }

    /** Of a waiter's id, only the {@code pid@host} at its end tells a person anything. */
    private String queue() {
        List<String> first = waiters.stream()
                .limit(WAITERS_SHOWN)
                .map(waiter -> waiter.replaceFirst("^latchkey:\\w+:\\d+:", ""))
                .toList();
        int rest = waiters.size() - first.size();
        return first.isEmpty() ? "-" : String.join(", ", first) + (rest > 0 ? " and " + rest + " more" : "");
    }
}

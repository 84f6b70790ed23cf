package dev.latchkey.server.locks;

import dev.latchkey.lock.HeldLock;
import dev.latchkey.lock.LeaseKind;
import dev.latchkey.server.cli.Formats;
import dev.latchkey.server.cli.Output;
import dev.latchkey.server.cli.TextTable;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;

/** A held lock or semaphore as the commands print it. The components are the fields of the JSON. */
record LockView(
        String name,
        String holder,
        Optional<Long> millisLeft,
        List<String> waiters,
        LeaseKind kind,
        List<String> holders,
        int holderCount,
        OptionalInt permits) {
    private static final int WAITERS_SHOWN = 3;
    private static final int HOLDERS_SHOWN = 5;

    static LockView of(HeldLock lock) {
        return new LockView(
                lock.name(),
                lock.holder(),
                lock.timeLeft().map(Duration::toMillis),
                lock.waiters(),
                lock.kind(),
                lock.holders(),
                lock.holderCount(),
                lock.permits());
    }

    static void print(List<LockView> locks, Output output) {
        TextTable table = new TextTable(output, "LOCK", "HOLDER", "TIME LEFT", "WAITING", "KIND");
        for (LockView lock : locks) {
            table.add(lock.name, lock.holder, lock.timeLeft(), lock.queue(), lock.kindInWords());
            if (lock.kind.isShared()) {
                lock.addHolders(table);
            }
        }
        table.print();
    }

    private void addHolders(TextTable table) {
        List<String> first = holders.stream().limit(HOLDERS_SHOWN).toList();
        first.forEach(id -> table.add("", "  " + id, "", "", ""));
        if (holderCount > first.size()) {
            table.add("", "  and " + Formats.number(holderCount - first.size()) + " more", "", "", "");
        }
    }

    private String kindInWords() {
        return switch (kind) {
            case EXCLUSIVE -> "lock";
            case READ -> "read lock";
            case PERMIT -> "semaphore";
            case LEADER -> "leader";
        };
    }

    private String timeLeft() {
        return millisLeft
                .map(millis -> String.format(Locale.ROOT, "%.1f s", millis / 1000.0))
                .orElse("no expiry");
    }

    private String queue() {
        List<String> first =
                waiters.stream().limit(WAITERS_SHOWN).map(Holders::waiter).toList();
        int rest = waiters.size() - first.size();
        return first.isEmpty() ? "-" : String.join(", ", first) + (rest > 0 ? " and " + rest + " more" : "");
    }
}

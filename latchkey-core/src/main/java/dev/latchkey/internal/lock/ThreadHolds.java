package dev.latchkey.internal.lock;

import dev.latchkey.internal.lease.LeaseHandle;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Re-entry: counts how often the current thread has locked each name, on top of one lease. The counts die with the thread. */
final class ThreadHolds {
    private static final int MAX_DEPTH = 65_535;

    @SuppressWarnings("ThreadLocalUsage") // Holds belong to one client, so the table cannot be static.
    private final ThreadLocal<Map<String, Entry>> byName = ThreadLocal.withInitial(HashMap::new);

    private record Entry(LeaseHandle lease, int count) {}

    /** Counts one more hold if the thread has one, and returns whether it had. */
    boolean reenter(String name) {
        Entry entry = byName.get().get(name);
        if (entry == null) {
            return false;
        }
        LeaseHandle lease = entry.lease();
        if (!lease.isValid()) {
            throw lease.isLost()
                    ? lease.lostException()
                    : new IllegalMonitorStateException(
                            "The lease behind this hold on lock '" + name + "' was closed. Call unlock() first.");
        }
        if (entry.count() == MAX_DEPTH) {
            throw new IllegalMonitorStateException(
                    "Lock '" + name + "' is held 65,535 times by this thread. Match each lock() with an unlock().");
        }
        byName.get().put(name, new Entry(lease, entry.count() + 1));
        return true;
    }

    /** Counts the first hold if there is a lease, and returns whether there is. */
    boolean enter(String name, Optional<LeaseHandle> lease) {
        lease.ifPresent(held -> byName.get().put(name, new Entry(held, 1)));
        return lease.isPresent();
    }

    /** Counts one hold less, and closes the lease after the last. */
    void exit(String name) {
        Map<String, Entry> holds = byName.get();
        Entry entry = holds.remove(name);
        if (entry == null) {
            throw new IllegalMonitorStateException("Thread '"
                    + Thread.currentThread().getName() + "' does not hold lock '" + name
                    + "'. Call unlock() only on the thread that locked it, and only if locking succeeded.");
        }
        if (entry.count() > 1) {
            holds.put(name, new Entry(entry.lease(), entry.count() - 1));
        } else {
            entry.lease().close();
        }
    }

    int count(String name) {
        Entry entry = byName.get().get(name);
        return entry == null ? 0 : entry.count();
    }

    Optional<LeaseHandle> lease(String name) {
        return Optional.ofNullable(byName.get().get(name)).map(Entry::lease);
    }
}

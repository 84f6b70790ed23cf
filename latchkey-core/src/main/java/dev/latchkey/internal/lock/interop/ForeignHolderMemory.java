package dev.latchkey.internal.lock.interop;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Keeps what a client has learnt about other programs while a lock is not in use. Forgetting costs only fairness, until the
 * client meets the program again, so a full table is simply emptied. Safe for many threads.
 */
public final class ForeignHolderMemory {
    private static final int MAX_LOCKS = 1_000;

    private final Map<String, ForeignHolderPolicy> byName = new ConcurrentHashMap<>();

    /** Takes out the policy that this lock last had, or returns a new one. */
    public ForeignHolderPolicy recall(String name) {
        return Objects.requireNonNullElseGet(byName.remove(name), ForeignHolderPolicy::new);
    }

    /** Keeps the policy of a lock that has become idle, if another program has held that lately. */
    public void remember(String name, ForeignHolderPolicy policy, long nowNanos) {
        if (policy.knowsOfAnotherProgram(nowNanos)) {
            if (byName.size() >= MAX_LOCKS) {
                byName.clear();
            }
            byName.put(name, policy);
        }
    }
}

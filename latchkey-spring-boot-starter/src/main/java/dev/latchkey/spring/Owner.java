package dev.latchkey.spring;

import dev.latchkey.lock.Locks;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Who may re-enter which holds: a thread, a subscription to a {@code Mono}, or a reactive transaction.
 *
 * <p>A thread owns a hold while the method runs and while a transaction keeps it, but not while only a future does: the
 * thread's next call is other work, and must wait. A transaction may end on another thread, hence the monitor.
 */
final class Owner {
    private static final ThreadLocal<Owner> OF_THREAD = ThreadLocal.withInitial(Owner::new);

    private final Map<Key, Deque<Hold>> holds = new HashMap<>();

    private record Key(Locks locks, String name) {}

    static Owner ofThread() {
        return OF_THREAD.get();
    }

    /** Makes this the current thread's owner, and returns the one that was. */
    Owner takeOverThread() {
        Owner before = OF_THREAD.get();
        OF_THREAD.set(this);
        return before;
    }

    synchronized void add(Hold hold) {
        for (String name : hold.names()) {
            holds.computeIfAbsent(new Key(hold.locks(), name), key -> new ArrayDeque<>())
                    .add(hold);
        }
    }

    synchronized void remove(Hold hold) {
        for (String name : hold.names()) {
            holds.computeIfPresent(new Key(hold.locks(), name), (key, same) -> {
                same.remove(hold);
                return same.isEmpty() ? null : same;
            });
        }
    }

    synchronized Optional<Hold.Share> borrow(Locks locks, String name) {
        for (Hold hold : holds.getOrDefault(new Key(locks, name), new ArrayDeque<>(0))) {
            Optional<Hold.Share> share = hold.share();
            if (share.isPresent()) {
                return share;
            }
        }
        return Optional.empty();
    }

    synchronized List<Hold> holds() {
        return holds.values().stream().flatMap(Deque::stream).distinct().toList();
    }
}

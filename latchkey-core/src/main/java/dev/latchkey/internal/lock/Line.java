package dev.latchkey.internal.lock;

import dev.latchkey.internal.threads.Scheduler;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

/** One client's waiters for one lock, in order of arrival and in order of deadline. Not thread-safe. */
final class Line {
    private static final Comparator<Waiter> BY_DEADLINE =
            Comparator.comparingLong(Waiter::deadlineNanos).thenComparingLong(waiter -> waiter.ticket);

    private final Set<Waiter> byArrival = new LinkedHashSet<>();
    private final NavigableSet<Waiter> byDeadline = new TreeSet<>(BY_DEADLINE);
    private long tickets;

    void add(Waiter waiter, long nowNanos) {
        waiter.arrivedNanos = nowNanos;
        waiter.ticket = tickets++;
        byArrival.add(waiter);
        byDeadline.add(waiter);
    }

    boolean remove(Waiter waiter) {
        return byArrival.remove(waiter) && byDeadline.remove(waiter);
    }

    /** Removes the waiters whose deadline is no later than this, and passes each on. */
    void removeDueBy(long timeNanos, Consumer<Waiter> removed) {
        while (!isEmpty() && earliestDeadlineNanos() <= timeNanos) {
            Waiter waiter = byDeadline.first();
            remove(waiter);
            removed.accept(waiter);
        }
    }

    /** Returns the longest-waiting waiter. The line must not be empty. */
    Waiter first() {
        return byArrival.iterator().next();
    }

    long earliestDeadlineNanos() {
        return isEmpty() ? Scheduler.NEVER : byDeadline.first().deadlineNanos();
    }

    boolean anyWaitsBeyond(long timeNanos) {
        return !isEmpty() && byDeadline.last().deadlineNanos() > timeNanos;
    }

    int size() {
        return byArrival.size();
    }

    boolean isEmpty() {
        return byArrival.isEmpty();
    }
}

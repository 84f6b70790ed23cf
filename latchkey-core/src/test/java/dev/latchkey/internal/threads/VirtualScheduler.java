package dev.latchkey.internal.threads;

import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;

/** A clock that moves only when a test says so, and runs the tasks that fall due on the test's own thread. */
public final class VirtualScheduler implements Scheduler {
    private final PriorityQueue<Task> tasks =
            new PriorityQueue<>(Comparator.comparingLong(Task::dueNanos).thenComparingLong(Task::order));
    private long nowNanos;
    private long scheduled;

    private record Task(long dueNanos, long order, Runnable body) {}

    @Override
    public long nowNanos() {
        return nowNanos;
    }

    @Override
    public Alarm after(long delayNanos, Runnable body) {
        Task task = new Task(nowNanos + Math.max(0, delayNanos), scheduled++, body);
        tasks.add(task);
        return () -> tasks.remove(task);
    }

    @Override
    public <T> CompletableFuture<T> orTimeout(CompletableFuture<T> future, Duration timeout) {
        Alarm alarm = after(timeout.toNanos(), () -> future.completeExceptionally(new TimeoutException()));
        var unused = future.whenComplete((result, error) -> alarm.cancel());
        return future;
    }

    /** Moves the clock on, and runs each task at its time. */
    public void advance(Duration time) {
        long endNanos = nowNanos + time.toNanos();
        while (!tasks.isEmpty() && tasks.peek().dueNanos() <= endNanos) {
            Task task = tasks.remove();
            nowNanos = task.dueNanos();
            task.body().run();
        }
        nowNanos = endNanos;
    }
}

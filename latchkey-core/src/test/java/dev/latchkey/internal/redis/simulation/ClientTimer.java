package dev.latchkey.internal.redis.simulation;

import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/** The client's timer thread, which can stall while the clock and the I/O threads go on. */
final class ClientTimer implements Scheduler {
    private final World world;
    private final Queue<Task> overdue = new ArrayDeque<>();
    private int live;
    private boolean stalled;
    private long stallStartNanos;
    private long stallEndNanos;

    private final class Task {
        private final Runnable body;
        private boolean over;

        Task(Runnable body) {
            this.body = body;
            live++;
        }

        void fallDue() {
            if (stalled) {
                overdue.add(this);
            } else if (end()) {
                body.run();
            }
        }

        boolean end() {
            boolean first = !over;
            live -= first ? 1 : 0;
            over = true;
            return first;
        }
    }

    ClientTimer(World world) {
        this.world = world;
    }

    @Override
    public long nowNanos() {
        return world.now();
    }

    @Override
    public Alarm after(long delayNanos, Runnable body) {
        Task task = new Task(body);
        world.after(delayNanos, task::fallDue);
        return task::end;
    }

    /** As in the real client, this is another thread's work, and does not stall. */
    @Override
    public <T> CompletableFuture<T> orTimeout(CompletableFuture<T> future, Duration timeout) {
        return world.clock().orTimeout(future, timeout);
    }

    void stall(long nanos) {
        if (world.now() > stallEndNanos) {
            stalled = true;
            stallStartNanos = world.now();
            stallEndNanos = stallStartNanos + nanos;
            world.after(nanos, () -> {
                stalled = false;
                while (!overdue.isEmpty()) {
                    overdue.remove().fallDue();
                }
            });
        }
    }

    /** Returns whether one stall has lasted from that time until now. */
    boolean hasStalledSince(long nanos) {
        return stallStartNanos <= nanos && world.now() <= stallEndNanos;
    }

    int liveTasks() {
        return live;
    }
}

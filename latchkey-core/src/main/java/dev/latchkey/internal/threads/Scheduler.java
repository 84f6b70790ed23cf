package dev.latchkey.internal.threads;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client's monotonic clock and its one timer thread. Tasks must not block, and are never users' code. */
public final class Scheduler implements AutoCloseable {
    /** A time that never comes. */
    public static final long NEVER = Long.MAX_VALUE;

    private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

    private final long originNanos = System.nanoTime();
    private final ScheduledThreadPoolExecutor executor = new ScheduledThreadPoolExecutor(
            1, task -> daemon("latchkey-timer", task), new ThreadPoolExecutor.DiscardPolicy());

    /** A task that has yet to run. */
    public interface Alarm {
        /** Drops the task, unless it has started. */
        void cancel();
    }

    /** Creates a scheduler whose clock starts at zero. */
    public Scheduler() {
        executor.setRemoveOnCancelPolicy(true);
    }

    /** Returns a new thread that does not keep the JVM alive. */
    public static Thread daemon(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }

    /** Returns the time since this scheduler was made. It starts at zero, so times compare with plain operators. */
    public long nowNanos() {
        return System.nanoTime() - originNanos;
    }

    /** Runs the task once this much time has passed, unless the scheduler is closed by then. */
    public Alarm after(long delayNanos, Runnable task) {
        Future<?> future = executor.schedule(() -> runLogged(task), delayNanos, TimeUnit.NANOSECONDS);
        return () -> future.cancel(false);
    }

    private static void runLogged(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException e) {
            LOG.error("A timer task failed. This is a bug in Latchkey; please report it.", e);
        }
    }

    @Override
    public void close() {
        executor.shutdownNow();
    }
}

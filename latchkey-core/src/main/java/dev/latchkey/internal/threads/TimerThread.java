package dev.latchkey.internal.threads;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@link Scheduler} of a real client: {@link System#nanoTime} and one thread. */
public final class TimerThread implements Scheduler, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TimerThread.class);

    private final long originNanos = System.nanoTime();
    private final ScheduledThreadPoolExecutor executor = new ScheduledThreadPoolExecutor(
            1, task -> DaemonThreads.create("latchkey-timer", task), new ThreadPoolExecutor.DiscardPolicy());

    /** Creates a scheduler whose clock starts at zero. */
    public TimerThread() {
        executor.setRemoveOnCancelPolicy(true);
    }

    @Override
    public long nowNanos() {
        return System.nanoTime() - originNanos;
    }

    @Override
    public Alarm after(long delayNanos, Runnable task) {
        Future<?> future = executor.schedule(() -> runLogged(task), delayNanos, TimeUnit.NANOSECONDS);
        return () -> future.cancel(false);
    }

    /** Uses the JDK's timer, since this one stops with the client and a dial in progress must still end. */
    @Override
    public <T> CompletableFuture<T> orTimeout(CompletableFuture<T> future, Duration timeout) {
        return future.orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS);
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

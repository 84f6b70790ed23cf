package dev.latchkey.server.http;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.server.http.Backlog.Lane;
import dev.latchkey.server.http.Backlog.Task;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The threads that serve requests, in place of Tomcat's pool. Two for each core take task after task from the {@link
 * Backlog}, so in a rush no thread is woken for a request.
 *
 * <p>A task that is about to block says so, and another thread takes over meanwhile. Each such task has a permit of the
 * {@link AdmissionInterceptor} or waits for one that has, which bounds the threads. This object's lock guards the backlog
 * and the counts, and no task runs under it.
 */
final class Workers implements Executor, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Workers.class);

    /** With only one for each core, a core idles whenever a worker is held up for a moment. */
    private static final int MAX_ACTIVE = 2 * Runtime.getRuntime().availableProcessors();

    private static final long RECHECK_MILLIS = 20;
    private static final Executor LATER =
            CompletableFuture.delayedExecutor(RECHECK_MILLIS, MILLISECONDS, Runnable::run);

    private final AtomicInteger threadsMade = new AtomicInteger();
    private final ExecutorService threads = Executors.newCachedThreadPool(this::newThread);
    private final Backlog backlog;
    private final Limits limits;

    /** The threads that take tasks and are not blocked. */
    private int active;

    private boolean recheckDue;

    /** The gathered calls are started within {@code batch}. */
    Workers(int maxOrders, Limits limits, Executor batch) {
        this.backlog = new Backlog(maxOrders, limits, batch);
        this.limits = limits;
    }

    @Override
    public void execute(Runnable work) {
        submit(Lane.OTHER, 0, work);
    }

    /** Runs a task in its turn. For an order, {@code sinceNanos} is when its request began. */
    void submit(Lane lane, long sinceNanos, Runnable work) {
        handOn(lane, sinceNanos, work);
        startThreadIfNeeded();
    }

    /** As {@link #submit}, for the last act of a task: its own thread is about to look for another. */
    synchronized void handOn(Lane lane, long sinceNanos, Runnable work) {
        backlog.add(new Task(lane, sinceNanos, work));
    }

    /** Runs this along with others of its kind. Must be called by a task that will not block afterwards. */
    synchronized void gather(Runnable call) {
        backlog.gather(call, System.nanoTime());
    }

    /** Returns false if too many orders are in flight. */
    synchronized boolean takePlace() {
        return backlog.takePlace(System.nanoTime());
    }

    void freePlace() {
        synchronized (this) {
            backlog.freePlace();
        }
        startThreadIfNeeded();
    }

    /** Must be called by a task, which then calls {@link #endBlocking}. */
    void beginBlocking() {
        synchronized (this) {
            active--;
        }
        startThreadIfNeeded();
    }

    synchronized void endBlocking() {
        active++;
    }

    /** Waits until the orders that are queued by now have been read, for twice their longest wait at most. */
    synchronized void awaitQueuedOrders() throws InterruptedException {
        long startNanos = System.nanoTime();
        while (backlog.hasOrderFromBefore(startNanos)
                && System.nanoTime() - startNanos < 2 * limits.queueTime().toNanos()) {
            wait(RECHECK_MILLIS);
        }
    }

    private void startThreadIfNeeded() {
        synchronized (this) {
            if (active >= MAX_ACTIVE || !hasTaskToRun(System.nanoTime(), active == 0)) {
                return;
            }
            active++;
        }
        try {
            threads.execute(this::work);
        } catch (RuntimeException | OutOfMemoryError noThread) {
            synchronized (this) {
                active--;
                if (!threads.isShutdown()) {
                    recheckLater();
                }
            }
        }
    }

    /** No event marks the end of an order's wait, so while orders are held back a timer looks again. */
    private boolean hasTaskToRun(long nowNanos, boolean alone) {
        if (backlog.hasTaskToRun(nowNanos, alone)) {
            return true;
        } else if (backlog.hasOrders()) {
            recheckLater();
        }
        return false;
    }

    private void recheckLater() {
        if (!recheckDue) {
            recheckDue = true;
            LATER.execute(() -> {
                synchronized (this) {
                    recheckDue = false;
                }
                startThreadIfNeeded();
            });
        }
    }

    private void work() {
        for (Task task = next(null); task != null; task = next(task)) {
            startThreadIfNeeded();
            try {
                task.run();
            } catch (RuntimeException | Error e) {
                LOG.error("Serving a connection failed unexpectedly.", e);
            }
        }
    }

    /** Returns null if this thread is to stop. */
    private synchronized @Nullable Task next(@Nullable Task finished) {
        if (finished != null) {
            backlog.finished(finished);
        }
        long nowNanos = System.nanoTime();
        if (active > MAX_ACTIVE || !hasTaskToRun(nowNanos, active == 1)) {
            active--;
            return null;
        }
        return backlog.take(nowNanos);
    }

    private Thread newThread(Runnable work) {
        Thread thread = new Thread(work, "latchkey-http-" + threadsMade.incrementAndGet());
        thread.setDaemon(true);
        // With the loader of the request that made it, Tomcat would report the thread as a leak.
        thread.setContextClassLoader(Workers.class.getClassLoader());
        return thread;
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}

package dev.latchkey.spring;

import dev.latchkey.lock.Locks;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * The calls of {@link Locked} methods that wait or hold, which shutdown lets end before the client frees their locks.
 *
 * <p>It waits twice, within one limit. When the application stops, with its connections still open, it waits for the
 * calls of that moment. Later calls are allowed, since queued tasks and destroy methods make them. Just before the
 * client closes it waits for those too, and refuses any more.
 */
final class RunningCalls implements SmartLifecycle, DisposableBean {
    static final String BEAN = "latchkeyRunningCalls";

    private static final Logger LOG = LoggerFactory.getLogger(RunningCalls.class);
    private static final long IDLE_SECONDS = 10;

    /** Unbounded, because callers' continuations run here and may wait for a release that would be queued behind them. */
    private final ThreadPoolExecutor releases;

    private final SingletonSupplier<Locks> locks;
    private final Duration defaultWait;
    private final Duration shutdownWait;
    private final Set<Hold> holds = new HashSet<>();
    private long patienceNanos;
    private boolean running;
    private boolean closed;

    RunningCalls(Supplier<Locks> locks, LatchkeyProperties properties) {
        this.locks = SingletonSupplier.of(locks);
        this.defaultWait = properties.defaultWait();
        this.shutdownWait = properties.shutdownWait();
        this.patienceNanos = TimeUnit.NANOSECONDS.convert(shutdownWait);
        var threads = new CustomizableThreadFactory("latchkey-release-");
        threads.setDaemon(true);
        releases = new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                IDLE_SECONDS,
                TimeUnit.SECONDS,
                new SynchronousQueue<>(),
                threads,
                (late, closedPool) -> late.run());
    }

    /** Returns where to free locks from a thread that must not block. */
    Executor releases() {
        return releases;
    }

    /** Returns a hold that has borrowed what it can and taken nothing yet. The caller must release its share. */
    Hold begin(LockedMethod method, List<String> names, List<Owner> owners) {
        Locks client = locks.obtain();
        synchronized (this) {
            if (closed) {
                throw new IllegalStateException("The application has shut down, so " + names + " cannot be locked.");
            }
            Hold hold = new Hold(client, method, names, method.maxWait().orElse(defaultWait), owners, this::ended);
            holds.add(hold);
            return hold;
        }
    }

    private synchronized void ended(Hold hold) {
        holds.remove(hold);
        notifyAll();
    }

    @Override
    public synchronized void start() {
        running = true;
        patienceNanos = TimeUnit.NANOSECONDS.convert(shutdownWait);
    }

    @Override
    public synchronized void stop() {
        running = false;
        Set<Hold> present = Set.copyOf(holds);
        awaitUntil(() -> Collections.disjoint(holds, present));
    }

    @Override
    public synchronized void destroy() {
        awaitUntil(holds::isEmpty);
        closed = true;
        if (!holds.isEmpty()) {
            LOG.warn(
                    "latchkey.shutdown-wait has run out, so {} running calls lose their locks, such as {}.",
                    holds.size(),
                    holds.iterator().next());
        }
        releases.shutdown();
    }

    private synchronized void awaitUntil(BooleanSupplier done) {
        try {
            while (!done.getAsBoolean() && patienceNanos > 0) {
                long startNanos = System.nanoTime();
                TimeUnit.NANOSECONDS.timedWait(this, patienceNanos);
                patienceNanos -= System.nanoTime() - startNanos;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public synchronized boolean isRunning() {
        return running;
    }

    /** After the web server, jobs and consumers, which make calls, and before connection factories, which calls use. */
    @Override
    public int getPhase() {
        return Subscriptions.PHASE / 2;
    }
}

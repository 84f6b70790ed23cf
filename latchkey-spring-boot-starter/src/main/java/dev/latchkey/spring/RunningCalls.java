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
 * The calls of {@link Locked} methods that wait or hold. Shutdown lets them, and all explicit leases, end before the
 * clients close.
 *
 * <p>It waits twice, within one limit. When the application stops, with its connections still open, it waits for the
 * calls and leases of that moment. Later ones are allowed, since running jobs, queued tasks and destroy methods make
 * them. Just before the clients close it waits for those too, and refuses any more calls.
 *
 * <p>A client's own wait in {@code close()} cannot replace this: by then the beans that a job needs may be gone.
 */
final class RunningCalls implements SmartLifecycle, DisposableBean {
    static final String BEAN = "latchkeyRunningCalls";

    /** After the web server, jobs and consumers, which make calls, and before connection factories, which calls use. */
    static final int PHASE = 1024;

    private static final Logger LOG = LoggerFactory.getLogger(RunningCalls.class);
    private static final long IDLE_SECONDS = 10;
    private static final Duration MAX_CLOSE_WAIT = Duration.ofSeconds(1);
    private static final int CLOSE_WAIT_DIVISOR = 10;

    /** Unbounded, because callers' continuations run here and may wait for a release that would be queued behind them. */
    private final ThreadPoolExecutor releases;

    private final List<Locks> clients;
    private final SingletonSupplier<Locks> locks;
    private final Duration defaultWait;
    private final Duration shutdownWait;
    private final Set<Hold> holds = new HashSet<>();
    private long patienceNanos;
    private boolean running;
    private boolean closed;

    RunningCalls(List<Locks> clients, Supplier<Locks> locks, LatchkeyProperties properties) {
        this.clients = clients;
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

    /**
     * Returns the {@code shutdownWait} for the starter's clients. It only has to cover a lease that was taken after the
     * last wait here, and a whole one would double the wait for a job that hangs.
     */
    static Duration closeWait(LatchkeyProperties properties) {
        Duration share = properties.shutdownWait().dividedBy(CLOSE_WAIT_DIVISOR);
        return share.isNegative() ? Duration.ZERO : Collections.min(List.of(share, MAX_CLOSE_WAIT));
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
    public void stop() {
        Set<Hold> present;
        synchronized (this) {
            running = false;
            present = Set.copyOf(holds);
        }
        awaitCalls(() -> Collections.disjoint(holds, present));
        awaitLeases();
    }

    @Override
    public void destroy() {
        awaitLeases();
        synchronized (this) {
            awaitCalls(holds::isEmpty);
            closed = true;
            if (!holds.isEmpty()) {
                LOG.warn(
                        "latchkey.shutdown-wait has run out, so {} running calls lose their locks, such as {}.",
                        holds.size(),
                        holds.iterator().next());
            }
        }
        releases.shutdown();
    }

    private synchronized void awaitCalls(BooleanSupplier done) {
        try {
            while (!done.getAsBoolean() && patienceNanos > 0) {
                long startNanos = System.nanoTime();
                TimeUnit.NANOSECONDS.timedWait(this, patienceNanos);
                spend(System.nanoTime() - startNanos);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Runs outside the monitor, which a holder needs for its locked calls. */
    private void awaitLeases() {
        try {
            for (Locks client : clients) {
                long startNanos = System.nanoTime();
                var unused = client.awaitLeases(patience());
                spend(System.nanoTime() - startNanos);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized Duration patience() {
        return Duration.ofNanos(Math.max(0, patienceNanos));
    }

    private synchronized void spend(long nanos) {
        patienceNanos -= nanos;
    }

    @Override
    public synchronized boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }
}

package dev.latchkey.internal.stock.events;

import dev.latchkey.internal.threads.DaemonThreads;
import dev.latchkey.internal.threads.Signal;
import dev.latchkey.internal.threads.Wakeup;
import dev.latchkey.stock.Subscription;
import java.util.function.Consumer;

/**
 * A daemon thread that works in rounds, and rests between them until it is woken or stopped.
 *
 * <p>Stopping never interrupts the thread. It runs users' handlers and JDBC drivers, and an interrupt would close H2's
 * file for all its users. A worker is started once. Any thread may wake, stop or close it.
 */
public final class Worker implements Subscription {
    private static final long CLOSE_WAIT_MILLIS = 30_000;

    private final Thread thread;
    private final Wakeup wakeup = new Wakeup();
    private final Signal stop = new Signal();
    private final Signal ended = new Signal();

    /** The job gets this worker, and is expected to call {@link #repeat}. */
    public Worker(String threadName, Consumer<Worker> job) {
        thread = DaemonThreads.create(threadName, () -> {
            try {
                job.accept(this);
            } finally {
                ended.raise();
            }
        });
    }

    public void start() {
        thread.start();
    }

    /** Takes the place of {@link #start} after a failed set-up, so that {@link #close} has nothing to wait for. */
    void abandon() {
        ended.raise();
    }

    /** Runs one round after another until the worker is stopped. */
    public void repeat(Runnable round) {
        while (!isStopping()) {
            round.run();
        }
    }

    /** Waits until the time is up, or the worker is woken or stopped. If it was woken since its last rest, it does not wait. */
    public void rest(long millis) {
        wakeup.await(millis);
    }

    /** Waits until the time is up or the worker is stopped. Waking it does not end the pause. */
    public void pause(long millis) {
        stop.await(millis);
    }

    /** Ends the present or the next {@link #rest}. It never blocks. */
    public void wake() {
        wakeup.wake();
    }

    public boolean isStopping() {
        return stop.isRaised();
    }

    /** Lets the present round be the last, without waiting for it. */
    public void stop() {
        stop.raise();
        wakeup.wake();
    }

    /** Stops the worker, and waits up to 30 s for its job to end, unless the job itself calls this. */
    @Override
    public void close() {
        stop();
        if (!Thread.currentThread().equals(thread)) {
            ended.await(CLOSE_WAIT_MILLIS);
        }
    }
}

package dev.latchkey.server.cli;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.PrintWriter;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Prints a line every two seconds until closed, so work that ends sooner prints none. A thread of its own prints; any
 * thread may advance the count.
 */
public final class Progress implements AutoCloseable {
    private static final long PERIOD_SECONDS = 2;

    private final ScheduledExecutorService ticker = Executors.newSingleThreadScheduledExecutor();
    private final AtomicLong done = new AtomicLong();

    Progress(PrintWriter err, String activity) {
        long startNanos = System.nanoTime();
        var unused = ticker.scheduleWithFixedDelay(
                () -> err.println(activity + (done.get() == 0 ? "" : ": " + Formats.number(done.get())) + " ("
                        + NANOSECONDS.toSeconds(System.nanoTime() - startNanos) + " s)"),
                PERIOD_SECONDS,
                PERIOD_SECONDS,
                SECONDS);
    }

    /** Counts items as done. */
    public void advance(long items) {
        done.addAndGet(items);
    }

    @Override
    public void close() {
        ticker.shutdownNow();
    }
}

package dev.latchkey.spring.observe;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A gauge's value that takes a call over the network. It is cached, so that a scrape never hangs on that call.
 *
 * <p>A read starts a measurement on another thread, unless one is running or began less than a second ago. It waits
 * briefly for the result, and otherwise gives the previous one. Nothing is measured while nobody reads. The monitor
 * guards all state.
 */
final class CachedGauge<T> {
    private static final Logger LOG = LoggerFactory.getLogger(CachedGauge.class);
    private static final long FRESH_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long MAX_WAIT_NANOS = Duration.ofMillis(200).toNanos();

    private final Supplier<T> source;
    private Optional<T> latest = Optional.empty();
    private long beganNanos = System.nanoTime() - FRESH_NANOS;
    private boolean measuring;

    CachedGauge(Supplier<T> source) {
        this.source = source;
    }

    /** Returns nothing before the first measurement has ended, and after one that failed. */
    synchronized Optional<T> read() {
        if (!measuring && ageNanos() >= FRESH_NANOS) {
            Thread thread = new Thread(this::measure, "latchkey-gauge");
            thread.setDaemon(true);
            thread.start();
            measuring = true;
            beganNanos = System.nanoTime();
        }
        try {
            while (measuring && ageNanos() < MAX_WAIT_NANOS) {
                TimeUnit.NANOSECONDS.timedWait(this, MAX_WAIT_NANOS - ageNanos());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return latest;
    }

    private long ageNanos() {
        return System.nanoTime() - beganNanos;
    }

    private void measure() {
        Optional<T> value = Optional.empty();
        try {
            value = Optional.of(source.get());
        } catch (RuntimeException e) {
            LOG.debug("A gauge has no value. {}", e.getMessage());
        } finally {
            publish(value);
        }
    }

    private synchronized void publish(Optional<T> value) {
        latest = value;
        measuring = false;
        notifyAll();
    }
}

package dev.latchkey.spring;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A value that takes a call over the network, for a scrape, which must not hang.
 *
 * <p>A read starts a measurement on another thread, unless one is running or began less than a second ago. It waits
 * briefly for the result, and otherwise gives the previous one. Nothing is measured while nobody reads.
 */
final class Sampler<T> {
    private static final Logger LOG = LoggerFactory.getLogger(Sampler.class);
    private static final long FRESH_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long PATIENCE_NANOS = Duration.ofMillis(200).toNanos();

    private final Supplier<T> source;
    private Optional<T> latest = Optional.empty();
    private long beganNanos = System.nanoTime() - FRESH_NANOS;
    private boolean measuring;

    Sampler(Supplier<T> source) {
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
            while (measuring && ageNanos() < PATIENCE_NANOS) {
                TimeUnit.NANOSECONDS.timedWait(this, PATIENCE_NANOS - ageNanos());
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

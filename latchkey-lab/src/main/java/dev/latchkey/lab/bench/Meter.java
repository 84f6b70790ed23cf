package dev.latchkey.lab.bench;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Base64;
import org.HdrHistogram.Histogram;

/**
 * Records one worker's operations in one round. Safe for many threads.
 *
 * <p>An operation that ends after the round adds nothing to the rate, but its wait is recorded: otherwise a thread that
 * starved for the whole round would leave no trace.
 */
public final class Meter {
    private static final int SIGNIFICANT_DIGITS = 2;

    private final long endNanos;
    private final Histogram waitNanos = new Histogram(SIGNIFICANT_DIGITS);
    private long inTime;

    Meter(long endNanos) {
        this.endNanos = endNanos;
    }

    /** Returns whether another operation should start. */
    public boolean running() {
        return System.nanoTime() - endNanos < 0;
    }

    /** Records an operation that has just ended, and began at this reading of {@link System#nanoTime()}. */
    public synchronized void completed(long startNanos) {
        long nowNanos = System.nanoTime();
        waitNanos.recordValue(nowNanos - startNanos);
        if (nowNanos - endNanos < 0) {
            inTime++;
        }
    }

    /** Returns how long the round goes on. */
    public Duration timeLeft() {
        return Duration.ofNanos(endNanos - System.nanoTime());
    }

    /** Returns what has been recorded as one line of text, for a meter in another JVM. */
    public synchronized String report() {
        ByteBuffer buffer = ByteBuffer.allocate(Long.BYTES + waitNanos.getNeededByteBufferCapacity());
        waitNanos.encodeIntoByteBuffer(buffer.putLong(inTime));
        byte[] bytes = new byte[buffer.position()];
        buffer.get(0, bytes);
        return Base64.getEncoder().encodeToString(bytes);
    }

    /** Adds another meter's {@link #report}. */
    public synchronized void add(String report) {
        ByteBuffer buffer = ByteBuffer.wrap(Base64.getDecoder().decode(report));
        inTime += buffer.getLong();
        waitNanos.add(Histogram.decodeFromByteBuffer(buffer, 0));
    }

    synchronized long completedInTime() {
        return inTime;
    }

    synchronized Histogram waitNanos() {
        return waitNanos.copy();
    }
}

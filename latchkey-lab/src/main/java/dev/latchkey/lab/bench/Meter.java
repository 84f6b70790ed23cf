package dev.latchkey.lab.bench;

import java.nio.ByteBuffer;
import java.time.Duration;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * Records one worker's operations in one round. Safe for many threads.
 *
 * <p>An operation that ends before the round, in its lead-in, or after it adds nothing to the rate. Its wait is still
 * recorded: otherwise a thread that starved for the whole round would leave no trace.
 */
public final class Meter {
    static final int SIGNIFICANT_DIGITS = 2;

    private final long beginNanos;
    private final long endNanos;
    private final Histogram waitNanos = new Histogram(SIGNIFICANT_DIGITS);
    private long inTime;
    private @Nullable Meter writes;

    Meter(long beginNanos, long endNanos) {
        this.beginNanos = beginNanos;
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
        if (nowNanos - beginNanos >= 0 && nowNanos - endNanos < 0) {
            inTime++;
        }
    }

    /** As {@link #completed}, for a write among reads. Writes are also reported apart, since they can starve alone. */
    public synchronized void completedWrite(long startNanos) {
        completed(startNanos);
        if (writes == null) {
            writes = new Meter(beginNanos, endNanos);
        }
        writes.completed(startNanos);
    }

    /** Returns how long the round goes on, without its lead-in. */
    public Duration timeLeft() {
        return Duration.ofNanos(Math.min(endNanos - beginNanos, endNanos - System.nanoTime()));
    }

    /** What a meter has recorded. The histogram is encoded, so that a reading can be sent to another JVM. */
    @SuppressWarnings("ArrayRecordComponent") // Readings are never compared.
    public record Reading(
            long inTime, byte[] histogram, @Nullable Reading writes) {
        /** Returns the reading of its writes alone, which is empty for a worker that made none. */
        Reading ofWrites() {
            return writes == null ? new Meter(0, 0).read() : writes;
        }

        Histogram waitNanos() {
            return Histogram.decodeFromByteBuffer(ByteBuffer.wrap(histogram), 0);
        }
    }

    synchronized Reading read() {
        ByteBuffer buffer = ByteBuffer.allocate(waitNanos.getNeededByteBufferCapacity());
        waitNanos.encodeIntoByteBuffer(buffer);
        return new Reading(inTime, buffer.array(), writes == null ? null : writes.read());
    }

    public synchronized void add(Reading reading) {
        inTime += reading.inTime();
        waitNanos.add(reading.waitNanos());
    }
}

package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Step;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/** What the buyers of one cell were told. Sales are counted here, never by the shops. Safe for many threads. */
final class Receipts {
    private static final int SIGNIFICANT_DIGITS = 3;

    private final List<Answer> stalled = new ArrayList<>();
    private final Map<Integer, Answer> firstSaleByUnit = new HashMap<>();
    private final Histogram waitMicros = new Histogram(SIGNIFICANT_DIGITS);
    private CompletableFuture<Long> nextSale = new CompletableFuture<>();
    private int sold;
    private long lastNanos = System.nanoTime();

    /** Records a buyer's last answer, and the time since it first asked. */
    synchronized void add(Answer answer, long waitNanos) {
        if (answer.wasStalled()) {
            stalled.add(answer);
        } else if (answer.sold()) {
            firstSaleByUnit.putIfAbsent(answer.unit(), answer);
        }
        lastNanos = System.nanoTime();
        waitMicros.recordValue(TimeUnit.NANOSECONDS.toMicros(waitNanos));
        if (answer.sold()) {
            sold++;
            nextSale.complete(lastNanos);
            nextSale = new CompletableFuture<>();
        }
    }

    /** Returns the {@link System#nanoTime} of the first sale from now on. */
    synchronized CompletableFuture<Long> nextSale() {
        return nextSale;
    }

    synchronized Duration sinceLast() {
        return Duration.ofNanos(System.nanoTime() - lastNanos);
    }

    synchronized int sold() {
        return sold;
    }

    synchronized long p99Millis() {
        return TimeUnit.MICROSECONDS.toMillis(waitMicros.getValueAtPercentile(99));
    }

    synchronized List<Answer> stalled() {
        return List.copyOf(stalled);
    }

    /** Counts the different units that were sold between two times, leaving out any that had been sold before. */
    synchronized int unitsSoldBetween(long fromMicros, long toMicros) {
        return (int) Stream.concat(firstSaleByUnit.values().stream(), stalled.stream())
                .flatMap(answer -> answer.step(Step.Kind.WROTE).stream())
                .filter(write -> fromMicros < write.atMicros() && write.atMicros() < toMicros)
                .map(Step::units)
                .distinct()
                .count();
    }

    /** Returns the first sale of this unit by an order that was not stalled. */
    synchronized Optional<Answer> firstSaleOf(int unit) {
        return Optional.ofNullable(firstSaleByUnit.get(unit));
    }
}

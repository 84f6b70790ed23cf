package dev.latchkey.lab.race;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** What the buyers of one cell were told. Sales are counted here, never by the shops. Safe for many threads. */
final class Ledger {
    private static final int SIGNIFICANT_DIGITS = 3;

    /** An answer, and the number of the shop that gave it. */
    record Receipt(int shop, Answer answer) {}

    private final List<Receipt> stalled = new ArrayList<>();
    private final Map<Integer, Receipt> firstSaleByUnit = new HashMap<>();
    private final Histogram waitMicros = new Histogram(SIGNIFICANT_DIGITS);
    private CompletableFuture<Long> nextSale = new CompletableFuture<>();
    private int sold;
    private long lastEntryNanos = System.nanoTime();

    /** Records a buyer's last answer, and the time since it first asked. */
    synchronized void record(Receipt receipt, long waitNanos) {
        Answer answer = receipt.answer();
        if (answer.wasStalled()) {
            stalled.add(receipt);
        } else if (answer.outcome() == Answer.Outcome.SOLD) {
            firstSaleByUnit.putIfAbsent(answer.unit(), receipt);
        }
        lastEntryNanos = System.nanoTime();
        waitMicros.recordValue(TimeUnit.NANOSECONDS.toMicros(waitNanos));
        if (answer.outcome() == Answer.Outcome.SOLD) {
            sold++;
            nextSale.complete(lastEntryNanos);
            nextSale = new CompletableFuture<>();
        }
    }

    /** Returns the {@link System#nanoTime} of the first sale from now on. */
    synchronized CompletableFuture<Long> nextSale() {
        return nextSale;
    }

    synchronized Duration sinceLastEntry() {
        return Duration.ofNanos(System.nanoTime() - lastEntryNanos);
    }

    synchronized int sold() {
        return sold;
    }

    synchronized long p99Millis() {
        return TimeUnit.MICROSECONDS.toMillis(waitMicros.getValueAtPercentile(99));
    }

    synchronized List<Receipt> stalled() {
        return List.copyOf(stalled);
    }

    /** Returns the first sale of this unit by an order that was not stalled. */
    synchronized Optional<Receipt> firstSaleOf(int unit) {
        return Optional.ofNullable(firstSaleByUnit.get(unit));
    }
}

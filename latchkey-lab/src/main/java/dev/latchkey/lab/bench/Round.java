package dev.latchkey.lab.bench;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * What a set of workers did in one stretch of time.
 *
 * @param leastServedShare the operations of the worker that completed fewest, over the mean of all workers
 * @param waitNanos the time that each operation took, those that ended outside the round included
 * @param writes the same figures for the writes alone, if any were made among reads
 */
public record Round(
        double operationsPerSecond,
        double leastServedShare,
        Histogram waitNanos,
        @Nullable Round writes) {
    private static final Duration GRACE = Duration.ofSeconds(60);

    /** Long enough for threads to wake, pipelines to fill, and a lock that polls every 10 ms to try three times. */
    private static final Duration LEAD_IN = Duration.ofMillis(30);

    static Round run(List<Worker> workers, Duration length) throws InterruptedException {
        return of(readings(workers, length), length);
    }

    private static Round of(List<Meter.Reading> readings, Duration length) {
        Histogram waitNanos = new Histogram(Meter.SIGNIFICANT_DIGITS);
        readings.forEach(reading -> waitNanos.add(reading.waitNanos()));
        LongSummaryStatistics served =
                readings.stream().mapToLong(Meter.Reading::inTime).summaryStatistics();
        return new Round(
                (double) served.getSum() * Duration.ofSeconds(1).toNanos() / length.toNanos(),
                served.getSum() == 0 ? 0 : served.getMin() / served.getAverage(),
                waitNanos,
                readings.stream().anyMatch(reading -> reading.writes() != null)
                        ? of(readings.stream().map(Meter.Reading::ofWrites).toList(), length)
                        : null);
    }

    /** Starts the workers together, a lead-in before the round, and returns what each did, once all have finished. */
    public static List<Meter.Reading> readings(List<Worker> workers, Duration length) throws InterruptedException {
        ExecutorService threads = Executors.newFixedThreadPool(workers.size(), Round::daemon);
        try {
            CompletableFuture<Long> endNanos = new CompletableFuture<>();
            CompletionService<Meter> finished = new ExecutorCompletionService<>(threads);
            for (Worker worker : workers) {
                var unused = finished.submit(() -> {
                    Meter meter = new Meter(endNanos.get() - length.toNanos(), endNanos.get());
                    worker.run(meter);
                    return meter;
                });
            }
            endNanos.complete(System.nanoTime() + LEAD_IN.plus(length).toNanos());
            List<Meter> meters = new ArrayList<>();
            while (meters.size() < workers.size()) {
                meters.add(next(finished, endNanos.join() + GRACE.toNanos()));
            }
            return meters.stream().map(Meter::read).toList();
        } finally {
            threads.shutdownNow();
        }
    }

    long operations() {
        return waitNanos.getTotalCount();
    }

    private static Meter next(CompletionService<Meter> finished, long deadlineNanos) throws InterruptedException {
        Future<Meter> worker = finished.poll(deadlineNanos - System.nanoTime(), NANOSECONDS);
        if (worker == null) {
            throw new BenchmarkFailure("an operation had not ended " + GRACE.toSeconds() + " s after its round");
        }
        try {
            return worker.get();
        } catch (ExecutionException e) {
            throw new BenchmarkFailure("an operation threw " + e.getCause(), e.getCause());
        }
    }

    /** A worker that is stuck where interrupts do not reach must not keep the JVM alive. */
    private static Thread daemon(Runnable task) {
        Thread thread = new Thread(task, "bench-worker");
        thread.setDaemon(true);
        return thread;
    }
}

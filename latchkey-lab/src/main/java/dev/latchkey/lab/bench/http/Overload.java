package dev.latchkey.lab.bench.http;

import static java.net.HttpURLConnection.HTTP_OK;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.List;
import java.util.OptionalDouble;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.HdrHistogram.Histogram;

/**
 * Overloads the service, in two ways. Every order must be accepted or refused as overload, and the units
 * sold must equal the orders accepted.
 *
 * <p>One machine cannot send ten times the requests that saturate its own cores. So the first way is a rush of new
 * connections. The second stalls Redis again and again, which lowers the rate that the service sustains, and then sends ten
 * times that rate on a timetable, whatever the answers. There a wait counts from when the order was due.
 */
record Overload(Service service, LocalRedis redis, Duration length) {
    private static final int TIMES = 10;
    private static final int MAX_CALLS = 256;
    private static final int STALL_MILLIS = 400;
    private static final double NANOS_PER_SECOND = 1e9;
    private static final double NANOS_PER_MILLI = 1e6;
    private static final double TAIL = 99;

    /** The waits of the accepted and of the refused orders of one load. */
    private record Tally(Histogram accepted, Histogram refused, double seconds) {
        double acceptedPerSecond() {
            return (double) accepted.getTotalCount() / seconds;
        }

        Report.Row row(String label) {
            double refusedPerSecond = (double) refused.getTotalCount() / seconds;
            return Report.Row.of(
                    label,
                    acceptedPerSecond(),
                    refusedPerSecond,
                    (double) accepted.getValueAtPercentile(TAIL) / NANOS_PER_MILLI,
                    (double) refused.getValueAtPercentile(TAIL) / NANOS_PER_MILLI);
        }
    }

    Report.Series run() {
        Tally crowd = send(HttpTrials.RUSH, OptionalDouble.empty());
        AtomicBoolean stalling = new AtomicBoolean(true);
        CompletableFuture<Void> stalls = CompletableFuture.runAsync(
                () -> {
                    while (stalling.get()) {
                        redis.call("CLIENT", "PAUSE", Integer.toString(STALL_MILLIS));
                    }
                },
                task -> new Thread(task, "bench-stalls").start());
        try {
            Tally sustained = send(MAX_CALLS, OptionalDouble.empty());
            Tally flood = send(2 * HttpTrials.RUSH, OptionalDouble.of(TIMES * sustained.acceptedPerSecond()));
            return new Report.Series(
                    "Overload, with the service's heap limited to " + Service.HEAP_MB + " MB",
                    List.of("load", "accepted/s", "refused/s", "accepted p99 ms", "refused p99 ms"),
                    List.of(
                            crowd.row("2,560 new connections"),
                            sustained.row("Redis stalling: what it sustains"),
                            flood.row("Redis stalling: ten times that rate")));
        } finally {
            stalling.set(false);
            stalls.join();
        }
    }

    /** Sends at the given rate, or else whenever a connection is free. */
    private Tally send(int connections, OptionalDouble perSecond) {
        Service.Endpoint endpoint = service.latchkey();
        Histogram accepted = new Histogram(2);
        Histogram refused = new Histogram(2);
        LoadGenerator.Listener listener = (status, startNanos) -> {
            if (status != HTTP_OK && status != HttpTrials.TOO_MANY_REQUESTS) {
                throw new BenchmarkFailure("under overload, an order was answered with " + status);
            }
            (status == HTTP_OK ? accepted : refused).recordValue(System.nanoTime() - startNanos);
        };
        try (LoadGenerator load = new LoadGenerator(endpoint.sale(), connections)) {
            long startNanos = System.nanoTime();
            BooleanSupplier running = () -> System.nanoTime() - startNanos < length.toNanos();
            if (perSecond.isPresent()) {
                load.pace(perSecond.getAsDouble(), running, listener);
            } else {
                load.saturate(running, listener);
            }
            double seconds = (double) (System.nanoTime() - startNanos) / NANOS_PER_SECOND;
            endpoint.check().accept(accepted.getTotalCount());
            return new Tally(accepted, refused, seconds);
        }
    }
}

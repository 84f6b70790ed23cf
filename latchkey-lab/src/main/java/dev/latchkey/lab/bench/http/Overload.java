package dev.latchkey.lab.bench.http;

import static java.net.HttpURLConnection.HTTP_OK;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.List;
import java.util.OptionalDouble;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.SynchronizedHistogram;

/**
 * Gives the service ten times its load, in two ways. Every order must be accepted or refused as overload, and the units
 * sold must equal the orders accepted.
 *
 * <p>One machine cannot send ten times the requests that saturate its own cores. So the first way is ten times the
 * connections. The second stalls Redis again and again, which lowers the rate that the service sustains, and then sends ten
 * times that rate on a timetable, whatever the answers. There a wait counts from when the order was due.
 */
record Overload(Service service, LocalRedis redis, Duration length) {
    private static final int TIMES = 10;
    private static final int MAX_CALLS = 256;
    private static final int TOO_MANY_REQUESTS = 429;
    private static final int STALL_MILLIS = 400;
    private static final int ANSWER_SECONDS = 60;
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

    Report.Series run() throws InterruptedException {
        Tally crowd = send(TIMES * HttpTrials.CONNECTIONS, OptionalDouble.empty());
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
            Tally flood =
                    send(TIMES * HttpTrials.CONNECTIONS, OptionalDouble.of(TIMES * sustained.acceptedPerSecond()));
            return new Report.Series(
                    "Overload, with the service's heap limited to " + Service.HEAP_MB + " MB",
                    List.of("load", "accepted/s", "refused/s", "accepted p99 ms", "refused p99 ms"),
                    List.of(
                            crowd.row("ten times the connections"),
                            sustained.row("Redis stalling: what it sustains"),
                            flood.row("Redis stalling: ten times that rate")));
        } finally {
            stalling.set(false);
            stalls.join();
        }
    }

    /** Sends at the given rate, or else whenever a connection is free. */
    private Tally send(int connections, OptionalDouble perSecond) throws InterruptedException {
        Service.Endpoint endpoint = service.latchkey();
        BlockingQueue<HttpConnection> idle = new LinkedBlockingQueue<>(service.connect(connections));
        Histogram accepted = new SynchronizedHistogram(2);
        Histogram refused = new SynchronizedHistogram(2);
        AtomicReference<String> wrong = new AtomicReference<>("");
        long startNanos = System.nanoTime();
        for (long sent = 0; System.nanoTime() - startNanos < length.toNanos(); sent++) {
            HttpConnection connection = next(idle);
            long dueNanos = perSecond.isPresent()
                    ? startNanos + (long) ((double) sent * NANOS_PER_SECOND / perSecond.getAsDouble())
                    : System.nanoTime();
            while (System.nanoTime() - dueNanos < 0) {
                LockSupport.parkNanos(dueNanos - System.nanoTime());
            }
            var unused = service.order(connection, endpoint).whenComplete((status, failure) -> {
                if (failure != null || (status != HTTP_OK && status != TOO_MANY_REQUESTS)) {
                    wrong.set(String.valueOf(failure != null ? failure : status));
                } else {
                    (status == HTTP_OK ? accepted : refused).recordValue(System.nanoTime() - dueNanos);
                }
                idle.add(connection);
            });
        }
        double seconds = (double) (System.nanoTime() - startNanos) / NANOS_PER_SECOND;
        for (int closed = 0; closed < connections; closed++) {
            next(idle).close();
        }
        if (!"".equals(wrong.get())) {
            throw new BenchmarkFailure("under overload, an order was answered with " + wrong.get());
        }
        endpoint.check().accept(accepted.getTotalCount());
        return new Tally(accepted, refused, seconds);
    }

    private static HttpConnection next(BlockingQueue<HttpConnection> idle) throws InterruptedException {
        HttpConnection connection = idle.poll(ANSWER_SECONDS, SECONDS);
        if (connection == null) {
            throw new BenchmarkFailure("under overload, no answer came for " + ANSWER_SECONDS + " s");
        }
        return connection;
    }
}

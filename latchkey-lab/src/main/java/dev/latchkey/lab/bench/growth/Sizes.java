package dev.latchkey.lab.bench.growth;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Lease;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Measures one kind of item at one size, with a new client on an empty server.
 *
 * @param before the footprint of that client and server with no items
 */
record Sizes(LocalRedis redis, Latchkey latchkey, int count, Footprint before) {
    static final Duration LEASE = Duration.ofSeconds(6);
    static final List<String> HEADINGS =
            List.of("items", "µs each", "heap bytes each", "Redis bytes each", "threads", "connections");

    private static final Duration WAIT = Duration.ofMinutes(1);
    private static final int CLOSING_THREADS = 64;

    /** One of the measurements below. */
    interface Kind {
        Report.Row measure(Sizes sizes) throws InterruptedException;
    }

    /** Times the acquisitions, and keeps the leases for longer than one lasts without renewal. */
    Report.Row leases() throws InterruptedException {
        Queue<Lease> held = new ConcurrentLinkedQueue<>();
        long startNanos = System.nanoTime();
        Load.repeat(
                count,
                number -> latchkey.lock("name-" + number).acquireAsync(WAIT).thenAccept(held::add));
        long nanos = System.nanoTime() - startNanos;
        Thread.sleep(LEASE.toMillis());
        Footprint holding = Footprint.of(redis);
        BenchmarkFailure.expect(
                "valid leases", count, held.stream().filter(Lease::isValid).count());
        closeAll(held);
        return row("leases held", nanos, holding);
    }

    /** Closing the client would wait for open leases. Each close blocks for a round trip, so many threads share them. */
    private static void closeAll(Queue<Lease> held) throws InterruptedException {
        ExecutorService threads = Executors.newFixedThreadPool(CLOSING_THREADS);
        held.forEach(lease -> threads.execute(lease::close));
        threads.shutdown();
        var unused = threads.awaitTermination(WAIT.toNanos(), NANOSECONDS);
    }

    /** Times the grants, once all are waiting. */
    Report.Row waiters() throws InterruptedException {
        DistributedLock lock = latchkey.lock("name");
        List<CompletableFuture<Void>> turns = new ArrayList<>();
        Footprint waiting;
        try (Lease first = lock.acquire(WAIT)) {
            for (int i = 0; i < count; i++) {
                turns.add(lock.acquireAsync(WAIT).thenAccept(Lease::close));
            }
            waiting = Footprint.of(redis);
        }
        long startNanos = System.nanoTime();
        turns.forEach(CompletableFuture::join);
        return row("waiters on one name", System.nanoTime() - startNanos, waiting);
    }

    Report.Row orders() throws InterruptedException {
        Sale sale = Load.newSale(latchkey, "sale", count);
        long startNanos = System.nanoTime();
        Load.sell(sale, count);
        return row("orders", System.nanoTime() - startNanos, Footprint.of(redis));
    }

    Report.Row skus() {
        Sale sale = latchkey.createSale("sale", SaleRules.none());
        long nanos = timeLoading(sale);
        BenchmarkFailure.expect("units loaded", count, sale.info().available());
        return row("SKUs loaded", nanos, Footprint.of(redis));
    }

    /** The map ends with this method, so it does not count as the client's footprint. */
    private long timeLoading(Sale sale) {
        Map<String, Long> totals = new HashMap<>();
        for (int i = 0; i < count; i++) {
            totals.put("sku-" + i, 1L);
        }
        long startNanos = System.nanoTime();
        sale.load(totals);
        return System.nanoTime() - startNanos;
    }

    private Report.Row row(String items, long nanos, Footprint after) {
        return Report.Row.of(
                String.format(Locale.ROOT, "%,d %s", count, items),
                (double) nanos / MICROSECONDS.toNanos(1) / count,
                each(after.heapBytes() - before.heapBytes()),
                each(after.redisBytes() - before.redisBytes()),
                (double) after.threads(),
                (double) after.connections());
    }

    private double each(long bytes) {
        return Math.rint((double) Math.max(0, bytes) / count);
    }
}

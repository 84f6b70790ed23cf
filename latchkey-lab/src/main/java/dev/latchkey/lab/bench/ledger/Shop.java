package dev.latchkey.lab.bench.ledger;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Worker;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;

/** A new sale and the client that sells it. Every order has a new id and a new buyer. */
final class Shop implements AutoCloseable {
    static final int BLOCKING_BUYERS = 64;

    private final LocalRedis redis;
    private final Latchkey client;
    private final Sale sale;
    private final LongFunction<Order> orders;
    private final AtomicLong placed = new AtomicLong();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Queue<Future<?>> crowd = new ArrayDeque<>();
    private volatile boolean isOpen;

    Shop(LocalRedis redis, LongFunction<Order> orders) {
        this.redis = redis;
        this.orders = orders;
        client = Latchkey.connect(redis.url());
        sale = Load.newSale(client, UUID.randomUUID().toString(), Load.PLENTY);
    }

    Sale sale() {
        return sale;
    }

    /** Returns buyers who sell flat out. */
    List<Worker> buyers(boolean blocking) {
        return blocking
                ? Collections.nCopies(BLOCKING_BUYERS, Worker.repeating(() -> sale.buy(nextOrder())))
                : List.of(Worker.overlapping(Load.IN_FLIGHT, () -> sale.buyAsync(nextOrder())));
    }

    /** Lets the same buyers sell on threads of their own, until {@link #closeDoors}. */
    void openDoors(boolean blocking) {
        isOpen = true;
        for (int buyer = 0; buyer < (blocking ? BLOCKING_BUYERS : 1); buyer++) {
            crowd.add(threads.submit(() -> {
                while (blocking && isOpen) {
                    sale.buy(nextOrder());
                }
                Load.overlap(Load.IN_FLIGHT, unused -> isOpen, unused -> sale.buyAsync(nextOrder()));
                return null;
            }));
        }
    }

    void closeDoors() {
        isOpen = false;
        try {
            while (!crowd.isEmpty()) {
                crowd.remove().get();
            }
        } catch (ExecutionException | InterruptedException e) {
            throw new BenchmarkFailure("a buyer failed with " + e, e);
        }
    }

    long placed() {
        return placed.get();
    }

    void sell(int count) {
        try {
            Load.repeat(count, unused -> sale.buyAsync(nextOrder()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BenchmarkFailure("the buyers were interrupted", e);
        }
    }

    private Order nextOrder() {
        return orders.apply(placed.getAndIncrement());
    }

    /** Returns the orders sold, and fails the benchmark unless that is all of them. No buyer may be running. */
    long sold() {
        BenchmarkFailure.expect("units sold", placed.get(), sale.info().sold());
        return placed.get();
    }

    /** A workload's shops close together, so this empties the server for the next. */
    @Override
    public void close() {
        isOpen = false;
        threads.shutdown();
        client.close();
        redis.call("FLUSHALL");
    }
}

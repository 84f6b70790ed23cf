package dev.latchkey.lab.bench;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;

/** Generates load: the sale, the orders and the asynchronous calls that the benchmarks share. */
public final class Load {
    public static final String SKU = "sku-1";

    /** Eleven digits, so that with one letter an id has twelve characters. */
    public static final long FIRST_NUMBER = 10_000_000_000L;

    /** More units than any run can sell. */
    public static final long PLENTY = 1_000_000_000_000L;

    /** How many asynchronous calls {@link #repeat} keeps going. */
    public static final int IN_FLIGHT = 512;

    private Load() {}

    /** Runs the operation for each number below the count, many at a time, and returns when all have ended. */
    public static void repeat(int count, IntFunction<CompletionStage<?>> operation) throws InterruptedException {
        overlap(IN_FLIGHT, number -> number < count, operation);
    }

    /** Starts operations 0, 1, 2... while the condition holds, with a bound on those in flight, and waits for them. */
    public static void overlap(int inFlight, IntPredicate condition, IntFunction<CompletionStage<?>> operation)
            throws InterruptedException {
        Semaphore room = new Semaphore(inFlight);
        AtomicReference<Throwable> failure = new AtomicReference<>();
        for (int number = 0; condition.test(number) && failure.get() == null; number++) {
            room.acquire();
            var unused = operation.apply(number).whenComplete((result, thrown) -> {
                if (thrown != null) {
                    failure.set(thrown);
                }
                room.release();
            });
        }
        room.acquire(inFlight);
        if (failure.get() != null) {
            throw new BenchmarkFailure("an asynchronous operation failed with " + failure.get(), failure.get());
        }
    }

    /** Every order stays in Redis, so a very long run must fail before the machine does. */
    public static void boundMemory(LocalRedis redis) {
        redis.call("CONFIG", "SET", "maxmemory", "4gb");
    }

    /** Creates a sale of one SKU, with a limit of one unit for each buyer. */
    public static Sale newSale(Latchkey latchkey, String name, long units) {
        Sale sale = latchkey.createSale(name, SaleRules.none().withBuyerLimit(1));
        sale.load(Map.of(SKU, units));
        return sale;
    }

    /** Returns an order for one unit, whose id and buyer belong to this number alone. */
    public static Order order(long number) {
        return Order.of("o" + (FIRST_NUMBER + number), "b" + (FIRST_NUMBER + number), SKU, 1);
    }

    /** Places this many orders on a new sale, and fails unless all are sold. */
    public static void sell(Sale sale, int orders) throws InterruptedException {
        repeat(orders, number -> sale.buyAsync(order(number)));
        BenchmarkFailure.expect("units sold", orders, sale.info().sold());
    }
}

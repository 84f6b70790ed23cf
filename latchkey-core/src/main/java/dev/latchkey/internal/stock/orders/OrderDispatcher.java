package dev.latchkey.internal.stock.orders;

import dev.latchkey.OverloadedException;
import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.stock.calls.Deadline;
import dev.latchkey.internal.stock.calls.HistoryTracker;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.internal.stock.format.SaleKeys;
import dev.latchkey.internal.threads.ListenerDispatcher;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.threads.Spinner;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.StockLimits;
import dev.latchkey.stock.StockListener;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes one client's order calls, for all its sales, and batches them by sale.
 *
 * <p>A call holds a permit until its caller has the answer, so the heap stays bounded whether Redis or the callbacks are
 * slow. The reply arrives on an I/O thread, which only hands it over: a blocking caller decodes it and tells the listener on
 * its own thread, and for a future a callback thread does.
 */
public final class OrderDispatcher {
    private static final Script ORDERS =
            SaleScripts.beside(OrderDispatcher.class, "orders.lua").with("MAX_TOTAL", StockLimits.TOTAL);
    private static final int MAX_IN_FLIGHT = 100_000;

    /** Ends the wait of a block that takes long, or waits for one of its own futures. */
    private static final long MAX_BATCH_NANOS = Duration.ofMillis(10).toNanos();

    private final ScriptRunner runner;
    private final Scheduler scheduler;
    private final HistoryTracker history;
    private final Batcher<SaleKeys> batcher;
    private final ListenerDispatcher<StockListener> listeners;

    @SuppressWarnings("ThreadLocalUsage") // A batch belongs to one client, and no value outlives it.
    private final ThreadLocal<@Nullable Batch> batches = new ThreadLocal<>();

    private final Spinner spinner = new Spinner();
    private final Semaphore permits = new Semaphore(MAX_IN_FLIGHT);

    public OrderDispatcher(
            ScriptRunner runner,
            Scheduler scheduler,
            HistoryTracker history,
            ListenerDispatcher<StockListener> listeners) {
        this.runner = runner;
        this.scheduler = scheduler;
        this.history = history;
        this.listeners = listeners;
        this.batcher = new Batcher<>(
                runner,
                sale -> history.call(sale, ORDERS).withColumns(3).afterGrace().acknowledged(),
                SaleScripts.STEP,
                /* sendsAhead= */ true,
                (sale, calls) -> listeners.tellLater(listener -> listener.batchSent(sale.name(), calls)));
    }

    /** Sends the command, and blocks until its outcome is known. */
    public Outcome await(SaleKeys sale, OrderCommand command) {
        if (!permits.tryAcquire()) {
            throw overloaded();
        }
        try {
            CompletableFuture<Supplier<Outcome>> result = new CompletableFuture<>();
            send(sale, command, result::complete);
            return report(sale, command, spinner.join(result));
        } finally {
            permits.release();
        }
    }

    /** Sends the command without blocking. */
    public CompletableFuture<Outcome> submit(SaleKeys sale, OrderCommand command) {
        if (!permits.tryAcquire()) {
            return CompletableFuture.failedFuture(overloaded());
        }
        CompletableFuture<Outcome> future = new CompletableFuture<>();
        send(
                sale,
                command,
                result -> listeners.callbacks().execute(() -> {
                    permits.release();
                    try {
                        future.complete(report(sale, command, result));
                    } catch (RuntimeException e) {
                        future.completeExceptionally(e);
                    }
                }));
        return future;
    }

    private void send(SaleKeys sale, OrderCommand command, Consumer<Supplier<Outcome>> done) {
        // A call that also trims takes a third as many orders, so that it stays short and the trimming keeps up.
        int weight = command.weight() * (history.forgets(sale) ? 3 : 1);
        batcher.add(
                sale, new OrderRequest(batcher, Deadline.startingNow(runner, scheduler), sale, command, weight, done));
        Batch batch = batches.get();
        if (batch == null || batch.overdue) {
            batcher.flush(sale);
        } else {
            batch.sales.add(sale);
        }
    }

    /** Runs the block, and holds back what it sends until it ends. */
    public void batch(Runnable calls) {
        Batch outer = batches.get();
        Batch batch = new Batch();
        Scheduler.Alarm alarm = scheduler.after(MAX_BATCH_NANOS, () -> {
            batch.overdue = true;
            batcher.flushSoon();
        });
        batches.set(batch);
        try {
            calls.run();
        } finally {
            batches.set(outer);
            alarm.cancel();
            batch.sales.forEach(batcher::flush);
        }
    }

    private static final class Batch {
        final Set<SaleKeys> sales = new HashSet<>();
        volatile boolean overdue;
    }

    /** Decodes the result, and tells the listener. */
    private Outcome report(SaleKeys sale, OrderCommand command, Supplier<Outcome> result) {
        try {
            Outcome outcome = result.get();
            listeners.tell(listener -> listener.answered(sale.name(), command.call(), outcome));
            return outcome;
        } catch (RuntimeException e) {
            listeners.tell(listener -> listener.failed(sale.name(), command.call(), e));
            throw e;
        }
    }

    private static OverloadedException overloaded() {
        return new OverloadedException(
                "This client already has 100,000 order calls in flight. Nothing was sent; try again later.");
    }

    /** Waits for the calls in flight to end, for one timeout at most. */
    public void drain() {
        batcher.awaitIdle();
    }
}

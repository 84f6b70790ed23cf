package dev.latchkey.internal.stock;

import dev.latchkey.OverloadedException;
import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.threads.ListenerDispatcher;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.threads.Spinner;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.StockListener;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Takes one client's order calls, for all its sales, and batches them by sale. A call counts as in flight until its
 * caller has the answer, so the heap stays bounded whether Redis or the callbacks are slow.
 */
final class OrderDesk {
    private static final Script ORDERS = SaleCalls.script("orders.lua");
    private static final int MAX_IN_FLIGHT = 100_000;

    private final ScriptRunner runner;
    private final Scheduler scheduler;
    private final Batcher<SaleKeys> batcher;
    private final ListenerDispatcher<StockListener> listeners;
    private final Spinner spinner = new Spinner();
    private final Semaphore room = new Semaphore(MAX_IN_FLIGHT);

    OrderDesk(ScriptRunner runner, Scheduler scheduler, SeenPoints seen, ListenerDispatcher<StockListener> listeners) {
        this.runner = runner;
        this.scheduler = scheduler;
        this.listeners = listeners;
        this.batcher = new Batcher<>(
                runner,
                sale -> seen.call(sale, ORDERS).afterGrace().acknowledged(),
                SaleCalls.STEP,
                /* sendsAhead= */ true,
                (sale, calls) -> listeners.tellLater(listener -> listener.batchSent(sale.name(), calls)));
    }

    Outcome await(SaleKeys sale, OrderRequest.Message message) {
        if (!room.tryAcquire()) {
            throw overloaded();
        }
        try {
            CompletableFuture<Supplier<Outcome>> end = new CompletableFuture<>();
            send(sale, message, end::complete);
            return open(sale, message, spinner.join(end));
        } finally {
            room.release();
        }
    }

    CompletableFuture<Outcome> submit(SaleKeys sale, OrderRequest.Message message) {
        if (!room.tryAcquire()) {
            return CompletableFuture.failedFuture(overloaded());
        }
        CompletableFuture<Outcome> future = new CompletableFuture<>();
        send(
                sale,
                message,
                end -> listeners.callbacks().execute(() -> {
                    room.release();
                    try {
                        future.complete(open(sale, message, end));
                    } catch (RuntimeException e) {
                        future.completeExceptionally(e);
                    }
                }));
        return future;
    }

    private void send(SaleKeys sale, OrderRequest.Message message, Consumer<Supplier<Outcome>> done) {
        batcher.add(sale, new OrderRequest(batcher, scheduler, Deadline.startingNow(runner), sale, message, done));
        batcher.flush(sale);
    }

    private Outcome open(SaleKeys sale, OrderRequest.Message message, Supplier<Outcome> end) {
        try {
            Outcome outcome = end.get();
            listeners.tell(listener -> listener.answered(sale.name(), message.verb(), outcome));
            return outcome;
        } catch (RuntimeException e) {
            listeners.tell(listener -> listener.failed(sale.name(), message.verb(), e));
            throw e;
        }
    }

    private static OverloadedException overloaded() {
        return new OverloadedException(
                "This client already has 100,000 order calls in flight. Nothing was sent; try again later.");
    }

    /** Gives the calls in flight the timeout of one call to end. */
    void drain() {
        batcher.awaitIdle();
    }
}

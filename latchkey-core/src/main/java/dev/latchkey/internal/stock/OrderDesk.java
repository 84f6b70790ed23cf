package dev.latchkey.internal.stock;

import dev.latchkey.OverloadedException;
import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.Session;
import dev.latchkey.internal.threads.Audience;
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

    private final Session session;
    private final Scheduler scheduler;
    private final Batcher<Keys.OfSale> batcher;
    private final Audience<StockListener> audience;
    private final Spinner spinner = new Spinner();
    private final Semaphore room = new Semaphore(MAX_IN_FLIGHT);

    OrderDesk(Session session, Scheduler scheduler, SeenPoints seen, Audience<StockListener> audience) {
        this.session = session;
        this.scheduler = scheduler;
        this.audience = audience;
        this.batcher = new Batcher<>(
                session,
                sale -> seen.call(sale, ORDERS).afterGrace().acknowledged(),
                SaleCalls.STEP,
                /* sendsAhead= */ true,
                (sale, calls) -> audience.tellLater(listener -> listener.batchSent(sale.name(), calls)));
    }

    Outcome await(Keys.OfSale sale, OrderRequest.Message message) {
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

    CompletableFuture<Outcome> submit(Keys.OfSale sale, OrderRequest.Message message) {
        if (!room.tryAcquire()) {
            return CompletableFuture.failedFuture(overloaded());
        }
        CompletableFuture<Outcome> future = new CompletableFuture<>();
        send(
                sale,
                message,
                end -> audience.callbacks().execute(() -> {
                    room.release();
                    try {
                        future.complete(open(sale, message, end));
                    } catch (RuntimeException e) {
                        future.completeExceptionally(e);
                    }
                }));
        return future;
    }

    private void send(Keys.OfSale sale, OrderRequest.Message message, Consumer<Supplier<Outcome>> done) {
        batcher.add(sale, new OrderRequest(batcher, scheduler, Deadline.startingNow(session), sale, message, done));
        batcher.flush(sale);
    }

    private Outcome open(Keys.OfSale sale, OrderRequest.Message message, Supplier<Outcome> end) {
        try {
            Outcome outcome = end.get();
            audience.tell(listener -> listener.answered(sale.name(), message.verb(), outcome));
            return outcome;
        } catch (RuntimeException e) {
            audience.tell(listener -> listener.failed(sale.name(), message.verb(), e));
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

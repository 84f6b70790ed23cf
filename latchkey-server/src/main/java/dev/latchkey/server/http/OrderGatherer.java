package dev.latchkey.server.http;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Starts the calls of several requests together. The engine sends whatever it has as soon as it can, so orders that reach
 * it one by one leave in batches of about four, and the round trips cost more than the orders. A call waits only while
 * other requests are being served; see {@link Backlog}.
 */
public final class OrderGatherer {
    private final Workers workers;

    OrderGatherer(Workers workers) {
        this.workers = workers;
    }

    /** Returns the result of a call that does not block. Must be the last act of a handler, which returns a future. */
    @SuppressWarnings("FutureReturnValueIgnored") // The nested future is flattened at once.
    public <T> CompletableFuture<T> start(Supplier<CompletableFuture<T>> call) {
        return CompletableFuture.supplyAsync(call, workers::gather).thenCompose(result -> result);
    }
}

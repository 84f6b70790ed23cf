package dev.latchkey.internal.ledger.recording;

import dev.latchkey.internal.ledger.tables.BatchWriter.Batch;
import dev.latchkey.internal.ledger.tables.Position;
import dev.latchkey.internal.threads.DaemonThreads;
import dev.latchkey.stock.SaleEvent;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Reads the next batch from Redis and works out its rows, while the database takes the last. Only a backlog starts one, so a
 * thread of its own costs little beside the batch. It never uses the database, and its result may be dropped.
 */
final class ReadAhead {
    private final CompletableFuture<Batch> result;

    ReadAhead(Position from, Supplier<List<SaleEvent>> read) {
        result = CompletableFuture.supplyAsync(
                () -> Batch.of(from, read.get()),
                task -> DaemonThreads.create("latchkey-ledger-read", task).start());
    }

    /** Waits for the batch. There is none without events, or after a failure, which the next step then meets and reports. */
    Optional<Batch> await() {
        return result.thenApply(Optional::of)
                .exceptionally(failure -> Optional.empty())
                .join()
                .filter(batch -> !batch.events().isEmpty());
    }
}

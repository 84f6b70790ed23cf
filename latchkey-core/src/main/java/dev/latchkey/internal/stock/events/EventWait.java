package dev.latchkey.internal.stock.events;

import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.SaleEvent;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * One reader's wait for events. It reads once, and again only when the {@link SaleMonitor} says that the sale has changed.
 *
 * <p>At most one read is in flight. A change that is reported meanwhile causes another, since that read may have come too
 * early. The time limit lets a read in flight end, so an empty page never hides events that were there from the start.
 * This object's monitor guards the flags, and no read starts under it.
 */
final class EventWait {
    private final Supplier<CompletableFuture<Page<SaleEvent>>> reader;
    private final Scheduler scheduler;
    private final Executor callbacks;
    private final CompletableFuture<Page<SaleEvent>> result = new CompletableFuture<>();

    private boolean reading = true;
    private boolean changedWhileReading;
    private boolean timeIsUp;

    /** The caller must start the first {@link #read}. */
    EventWait(Supplier<CompletableFuture<Page<SaleEvent>>> reader, Scheduler scheduler, Executor callbacks) {
        this.reader = reader;
        this.scheduler = scheduler;
        this.callbacks = callbacks;
    }

    CompletableFuture<Page<SaleEvent>> result() {
        return result;
    }

    void read() {
        if (result.isDone()) {
            return;
        }
        var unused = reader.get().whenComplete((page, failure) -> {
            if (failure == null) {
                replied(page);
            } else {
                fail(
                        failure instanceof CompletionException && failure.getCause() != null
                                ? failure.getCause()
                                : failure);
            }
        });
    }

    private synchronized void replied(Page<SaleEvent> page) {
        if (timeIsUp || !page.items().isEmpty()) {
            callbacks.execute(() -> result.complete(page));
            return;
        }
        reading = false;
        if (changedWhileReading) {
            changedWhileReading = false;
            changed();
        }
    }

    synchronized void changed() {
        if (reading) {
            changedWhileReading = true;
        } else {
            reading = true;
            // The SaleMonitor calls this under its own lock.
            scheduler.after(0, this::read);
        }
    }

    synchronized void timeIsUp() {
        timeIsUp = true;
        if (!reading) {
            callbacks.execute(() -> result.complete(new Page<>(List.of(), Optional.empty())));
        }
    }

    void fail(Throwable failure) {
        callbacks.execute(() -> result.completeExceptionally(failure));
    }
}

package dev.latchkey.internal.stock.reads;

import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.stock.calls.Deadline;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.internal.stock.format.EventCodec;
import dev.latchkey.stock.CursorGoneException;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.SaleEvent;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Lists events for a reader that keeps its own cursor. Each call to Redis checks its cursor, so no page has a gap. */
public record EventPages(SaleCalls calls) {
    private static final Script PAGE = SaleScripts.beside(EventPages.class, "page-events.lua");

    /** The page starts with the cursor's own event. */
    public Page<SaleEvent> from(String cursor, int limit) {
        return fill(cursor, /* exclusive= */ false, limit);
    }

    public Page<SaleEvent> after(String eventId, int limit) {
        return toGoOnAfter(fill(eventId, /* exclusive= */ true, limit));
    }

    /** As {@link #after}, with as many events as one call carries. The future completes on an I/O or timer thread. */
    public CompletableFuture<Page<SaleEvent>> someAfter(String eventId, int limit) {
        Call call = call(EventCodec.position(eventId), /* exclusive= */ true, Math.min(limit, SaleScripts.STEP));
        return calls.readAsync(call).thenApply(reply -> toGoOnAfter(AtomicReads.toEvents(reply)));
    }

    private Page<SaleEvent> fill(String cursor, boolean exclusive, int limit) {
        String start = EventCodec.position(cursor);
        Function<Call, Reply> read = calls.pageReader();
        Deadline deadline = calls.deadline();
        while (true) {
            try {
                return Listings.fill(
                        start,
                        limit,
                        (from, count) ->
                                AtomicReads.toEvents(read.apply(call(from, exclusive && from.equals(start), count))));
            } catch (CursorGoneException e) {
                // The retention has overtaken this page. A first page may simply start at what is now the oldest event.
                if (!cursor.equals(Page.FIRST) || !deadline.allowsAnotherTry()) {
                    throw e;
                }
            }
        }
    }

    /** Readers act on events, so the call waits until the replicas have them. */
    private Call call(String position, boolean exclusive, int count) {
        return calls.callInGrace(PAGE).arg(position).arg(exclusive).arg(count).acknowledged();
    }

    /** Makes the page's last event its cursor. The event that follows would be skipped by a read after it. */
    private static Page<SaleEvent> toGoOnAfter(Page<SaleEvent> page) {
        List<SaleEvent> events = page.items();
        return new Page<>(
                events, page.next().map(next -> events.get(events.size() - 1).id()));
    }
}

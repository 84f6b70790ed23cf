package dev.latchkey.internal.stock.events;

import dev.latchkey.OverloadedException;
import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.format.EventCodec;
import dev.latchkey.internal.stock.reads.EventPages;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.StockLimits;
import dev.latchkey.stock.Subscription;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/** Starts one client's waits for events, and ends those that are left when it closes. Safe for many threads. */
public final class EventWaits {
    private static final int MAX_WAITS = 10_000;
    private static final Duration LONGEST_WAIT = Duration.ofDays(1);

    private final SaleMonitor monitor;
    private final Scheduler scheduler;
    private final Executor callbacks;
    private final Set<EventWait> waiting = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    public EventWaits(SaleMonitor monitor, Scheduler scheduler, Executor callbacks) {
        this.monitor = monitor;
        this.scheduler = scheduler;
        this.callbacks = callbacks;
    }

    public CompletableFuture<Page<SaleEvent>> start(SaleCalls calls, String eventId, int limit, Duration wait) {
        var unusedPosition = EventCodec.position(eventId);
        Require.between("A page's limit", limit, 1, StockLimits.PAGE);
        Require.between("The wait", wait, Duration.ZERO, LONGEST_WAIT);
        if (waiting.size() >= MAX_WAITS) {
            return CompletableFuture.failedFuture(
                    new OverloadedException("This client already has 10,000 waits for events. Try again later."));
        }
        EventPages pages = new EventPages(calls);
        EventWait started = new EventWait(() -> pages.someAfter(eventId, limit), scheduler, callbacks);
        waiting.add(started);
        // It watches before it reads, so no event can fall between the two.
        Subscription watch = monitor.watch(calls, started::changed);
        Scheduler.Alarm alarm = scheduler.after(wait.toNanos(), started::timeIsUp);
        var unused = started.result().whenComplete((page, failure) -> {
            waiting.remove(started);
            watch.close();
            alarm.cancel();
        });
        if (closed) { // Checked after adding, so that either this or close sees the other.
            started.fail(Failure.CLOSED.toException());
        } else {
            started.read();
        }
        return started.result();
    }

    public void close() {
        closed = true;
        waiting.forEach(wait -> wait.fail(Failure.CLOSED.toException()));
    }
}

package dev.latchkey.internal.stock.events;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Receiver;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.stock.Subscription;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Wakes one client's consumers, ledgers and waiting readers when their sale has changed, so that none of them polls.
 *
 * <p>It checks a sale with {@code check-changes.lua}, which writes nothing, and wakes its watchers if the version is new or a
 * hold is due. A watcher that reads the sale after it has begun to watch, and again after each waking, misses nothing.
 *
 * <p>A sale is checked at once on a {@linkplain ChangeHints hint}, shortly after a change, and when its first hold is due.
 * Otherwise it waits in a queue, and each tick checks a fixed number from each queue. That bounds the idle cost, and
 * finds every change even without hints. A watched sale has one check in flight, or else is in exactly one queue:
 *
 * <ul>
 *   <li>{@code urgent}: newly watched, or hints may have been missed;
 *   <li>{@code live}: it can still take orders or has holds;
 *   <li>{@code dormant}: ended or missing. These are kept apart so that they do not delay live ones;
 *   <li>{@code failed}: its last check failed. Once one of these answers again, all become urgent.
 * </ul>
 *
 * <p>The state is guarded by this object's monitor. Calls are sent outside it, since a reply may arrive on the same thread.
 */
public final class SaleMonitor implements ChangeHints.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(SaleMonitor.class);
    private static final Script CHECK = SaleScripts.beside(SaleMonitor.class, "check-changes.lua");

    private static final long TICK_NANOS = MILLISECONDS.toNanos(100);
    private static final int TURNS_PER_TICK = 5;
    private static final int URGENT_PER_TICK = 200;
    private static final long SHORTEST_REST_NANOS = MILLISECONDS.toNanos(400);

    /** The time after a hint in which {@code sale.lua} sends no other. */
    private static final long HINT_NANOS = MILLISECONDS.toNanos(SaleScripts.HINT_MILLIS);

    private final Scheduler scheduler;
    private final ChangeHints hints;
    private final Map<String, Watched> sales = new HashMap<>();
    private final Set<Watched> urgent = new LinkedHashSet<>();
    private final Set<Watched> live = new LinkedHashSet<>();
    private final Set<Watched> dormant = new LinkedHashSet<>();
    private final Set<Watched> failed = new LinkedHashSet<>();
    private final List<Set<Watched>> inTurn = List.of(live, dormant, failed);
    private final AtomicLong serverChanges = new AtomicLong();
    private boolean ticking;
    private int failingSales;

    private static final class Watched {
        final SaleCalls calls;
        final List<Runnable> watchers = new ArrayList<>();

        @Nullable
        String version;

        boolean inFlight;
        boolean failing;
        long checkedNanos;

        /** A check must start at this time or later, since a change before it may come with no hint. */
        long recheckNanos;

        Scheduler.Alarm alarm = () -> {};

        Watched(SaleCalls calls) {
            this.calls = calls;
        }

        void wake() {
            watchers.forEach(Runnable::run);
        }
    }

    public SaleMonitor(Scheduler scheduler, ChangeHints hints) {
        this.scheduler = scheduler;
        this.hints = hints;
    }

    /** The watcher runs on I/O and timer threads, and must not block. The sale need not exist. */
    public synchronized Subscription watch(SaleCalls calls, Runnable watcher) {
        hints.listen();
        Watched sale = sales.computeIfAbsent(calls.name(), unused -> new Watched(calls));
        if (sale.watchers.isEmpty()) {
            urgent.add(sale);
        }
        sale.watchers.add(watcher);
        if (!ticking) {
            ticking = true;
            scheduler.after(0, this::tick);
        }
        return () -> unwatch(sale, watcher);
    }

    private synchronized void unwatch(Watched sale, Runnable watcher) {
        if (sale.watchers.remove(watcher) && sale.watchers.isEmpty()) {
            sales.remove(sale.calls.name());
            dequeue(sale);
            setFailing(sale, false);
        }
    }

    @Override
    public void hinted(String name) {
        Watched sale;
        synchronized (this) {
            sale = sales.get(name);
            if (sale == null) {
                return;
            }
            sale.recheckNanos = scheduler.nowNanos() + HINT_NANOS;
        }
        check(sale);
    }

    @Override
    public synchronized void missedHints() {
        long nowNanos = scheduler.nowNanos();
        sales.values().forEach(sale -> sale.recheckNanos = Math.max(sale.recheckNanos, nowNanos));
        inTurn.forEach(this::makeUrgent);
    }

    private void makeUrgent(Set<Watched> queue) {
        urgent.addAll(queue);
        queue.clear();
    }

    /** Wakes every watcher, since the new server may lack an event that only a watcher knows of, such as a ledger's last. */
    public synchronized void serverChanged() {
        serverChanges.incrementAndGet();
        sales.values().forEach(Watched::wake);
        missedHints();
    }

    /** Returns how often the client has met a server that may have lost data. */
    public long serverChanges() {
        return serverChanges.get();
    }

    private void tick() {
        List<Watched> due = new ArrayList<>();
        synchronized (this) {
            ticking = !sales.isEmpty();
            if (ticking) {
                scheduler.after(TICK_NANOS, this::tick);
            }
            long restedNanos = scheduler.nowNanos() - SHORTEST_REST_NANOS;
            urgent.stream().limit(URGENT_PER_TICK).forEach(due::add);
            for (Set<Watched> queue : inTurn) {
                queue.stream()
                        .limit(TURNS_PER_TICK)
                        .filter(sale -> sale.checkedNanos <= restedNanos)
                        .forEach(due::add);
            }
        }
        due.forEach(this::check);
    }

    private void check(Watched sale) {
        synchronized (this) {
            if (sale.inFlight || sale.watchers.isEmpty()) {
                return;
            }
            dequeue(sale);
            sale.inFlight = true;
            sale.checkedNanos = scheduler.nowNanos();
        }
        sale.calls
                .runner()
                .run(
                        sale.calls.callInGrace(CHECK),
                        Receiver.of(reply -> replied(sale, reply), failure -> failed(sale, failure)));
    }

    private synchronized void replied(Watched sale, Reply reply) {
        String version = reply.nextText();
        boolean isDormant = reply.nextFlag();
        long millisToExpiry = reply.nextLong();
        if (!enqueue(sale, isDormant ? dormant : live)) {
            return;
        }
        if (sale.failing) {
            makeUrgent(failed);
        }
        setFailing(sale, false);
        long nowNanos = scheduler.nowNanos();
        boolean changed = !version.equals(sale.version);
        sale.version = version;
        if (changed) {
            sale.recheckNanos = nowNanos + HINT_NANOS;
        }
        if (changed || millisToExpiry == 0) {
            sale.wake(); // The watcher's read expires the hold.
        }
        if (sale.checkedNanos < sale.recheckNanos) {
            sale.alarm = scheduler.after(sale.recheckNanos - nowNanos, () -> check(sale));
        } else if (millisToExpiry > 0) {
            sale.alarm = scheduler.after(MILLISECONDS.toNanos(millisToExpiry), () -> check(sale));
        }
    }

    private synchronized void failed(Watched sale, Failure failure) {
        if (enqueue(sale, failed)) {
            if (failingSales == 0 && !failure.equals(Failure.CLOSED)) {
                LOG.warn("Consumers and ledgers cannot check for new events, and keep trying. {}", failure.message());
            }
            setFailing(sale, true);
        }
    }

    private void setFailing(Watched sale, boolean failing) {
        failingSales += Boolean.compare(failing, sale.failing);
        sale.failing = failing;
    }

    /** Returns false if the sale is no longer watched. */
    private boolean enqueue(Watched sale, Set<Watched> queue) {
        sale.inFlight = false;
        return !sale.watchers.isEmpty() && queue.add(sale);
    }

    private void dequeue(Watched sale) {
        urgent.remove(sale);
        inTurn.forEach(queue -> queue.remove(sale));
        sale.alarm.cancel();
    }
}

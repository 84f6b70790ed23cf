package dev.latchkey.internal.stock.calls;

import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.LateArguments;
import dev.latchkey.internal.redis.Receiver;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.stock.format.SaleKeys;
import dev.latchkey.internal.threads.Scheduler;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Remembers how far this client has seen each sale's history, so that Redis can notice when it has lost some.
 *
 * <p>A point of the history is an epoch and an event's number. Every reply ends with the sale's present point, and every
 * call carries the furthest that the client has seen. {@code history.lua} suspends a sale that lacks that point. After a
 * change of server the points of all sales are sent at once, so that even an idle client reports a loss within the grace
 * period.
 *
 * <p>A point counts only once the replicas have it, so a promotion that loses nothing acknowledged suspends nothing. A
 * point of an earlier epoch is kept until a call that carried it has been answered, since a later epoch need not include it.
 *
 * <p>A sale that forgets ids also gives Redis's time. From that, each call tells it when its oldest request was
 * first sent, so that it can refuse a copy that is older than its retention.
 *
 * <p>Any thread may call it, and replies arrive on I/O threads. Each sale's entry is immutable, and replaced atomically.
 */
public final class HistoryTracker {
    private static final Script EXISTS = SaleScripts.beside(HistoryTracker.class, "exists.lua");
    private static final Logger LOG = LoggerFactory.getLogger(HistoryTracker.class);

    /** Redis remembers a purge for 30 days. An older point could take a new sale of the same name for a loss. */
    private static final long MEMORY_NANOS = TimeUnit.DAYS.toNanos(29);

    /** Twice as many as Redis can have, since a sale that another client has purged stays here until its next call. */
    private static final int MAX_SALES = 20_000;

    private final ScriptRunner runner;
    private final Scheduler scheduler;
    private final Consumer<String> onSaleSeen;
    private final Map<SaleKeys, Seen> seen = new ConcurrentHashMap<>();
    private final Set<SaleKeys> suspended = ConcurrentHashMap.newKeySet();
    private final AtomicLong serverChanges = new AtomicLong();

    /** Redis's clock showed {@code redisMillis} no later than {@code atNanos}. It is 0 unless the sale forgets ids. */
    private record Seen(Map<String, Long> numberByEpoch, long atNanos, long redisMillis) {
        static final Seen NOTHING = new Seen(Map.of(), 0, 0);

        /** Returns a time that Redis's clock had reached by then, or "". It allows the clocks to drift by a thousandth. */
        String redisMillisBy(long nanos) {
            long millis = Math.floorDiv(nanos - atNanos, TimeUnit.MILLISECONDS.toNanos(1));
            return redisMillis == 0 ? "" : Long.toString(redisMillis + millis - Math.abs(millis) / 1000);
        }

        String text() {
            StringBuilder text = new StringBuilder();
            numberByEpoch.forEach((epoch, number) ->
                    text.append(epoch).append(':').append(number).append(' '));
            return text.toString();
        }
    }

    /** The listener hears the name of a sale when it is first seen, and when it is found again after a change of server. */
    public HistoryTracker(ScriptRunner runner, Scheduler scheduler, Consumer<String> onSaleSeen) {
        this.onSaleSeen = onSaleSeen;
        this.runner = runner;
        this.scheduler = scheduler;
    }

    /** Starts a call that has the sale's keys, and carries what has been seen of it by the time it is sent. */
    public Call call(SaleKeys sale, Script script) {
        Call call = sale.call(script);
        return call.lateArguments((server, nowNanos) -> {
            Seen carried = seen.getOrDefault(sale, Seen.NOTHING);
            String flags = (server.startedFromSnapshot() ? "s" : "")
                    + (server.grace().covers(nowNanos) ? "g" : "")
                    + (server.evictsLeases() ? "e" : "")
                    + carried.redisMillisBy(call.firstSentNanos().orElse(nowNanos));
            String points = nowNanos - carried.atNanos() < MEMORY_NANOS ? carried.text() : "";
            return new LateArguments.Written(
                    List.of(server.id(), flags, points),
                    (answer, replicated) -> onReply(sale, carried, answer, replicated));
        });
    }

    Call existsCall(SaleKeys sale) {
        return call(sale, EXISTS);
    }

    /** Returns whether calls on the sale carry a point. */
    boolean hasPoint(SaleKeys sale) {
        Seen known = seen.get(sale);
        return known != null && scheduler.nowNanos() - known.atNanos() < MEMORY_NANOS;
    }

    /** Returns the names of the sales that this client has seen, and has not found purged. */
    public List<String> salesSeen() {
        return seen.keySet().stream().filter(this::hasPoint).map(SaleKeys::name).toList();
    }

    /** Returns whether the sale is known to have a retention, or to have had one. */
    public boolean forgets(SaleKeys sale) {
        return seen.getOrDefault(sale, Seen.NOTHING).redisMillis() != 0;
    }

    /** Returns whether the latest reply about the sale showed it suspended. */
    boolean isSuspended(SaleKeys sale) {
        return suspended.contains(sale);
    }

    /** Sends the point of every sale that this client has seen, in the background. */
    public void checkAllSales() {
        long change = serverChanges.incrementAndGet();
        seen.keySet().forEach(sale -> check(sale, change));
    }

    private void check(SaleKeys sale, long change) {
        runner.run(
                existsCall(sale),
                Receiver.of(
                        reply -> {
                            if (reply.nextLong() != SaleScripts.NO_SALE) {
                                onSaleSeen.accept(sale.name());
                            }
                        },
                        failure -> {
                            if (failure.kind() == Failure.Kind.UNAVAILABLE && change == serverChanges.get()) {
                                check(sale, change);
                            }
                        }));
    }

    private void onReply(SaleKeys sale, Seen carried, String answer, boolean replicated) {
        if (answer.equals("suspended")) {
            if (suspended.add(sale)) {
                onSaleSeen.accept(sale.name());
                LOG.error("Sale '{}' is suspended, and takes no orders until it is recovered or resumed.", sale.name());
            }
            return;
        }
        suspended.remove(sale);
        int colon = answer.indexOf(':');
        if (answer.equals("purged")) {
            seen.remove(sale, carried);
        } else if (colon > 0 && replicated) {
            int space = answer.indexOf(' ');
            advance(
                    sale,
                    carried,
                    answer.substring(0, colon),
                    Long.parseLong(answer, colon + 1, space < 0 ? answer.length() : space, 10),
                    space < 0 ? 0 : Long.parseLong(answer.substring(space + 1)));
        }
    }

    private void advance(SaleKeys sale, Seen carried, String epoch, long number, long redisMillis) {
        Seen now = seen.compute(sale, (unused, before) -> {
            Map<String, Long> points = new HashMap<>(before == null ? Map.of() : before.numberByEpoch());
            carried.numberByEpoch().forEach(points::remove);
            points.merge(epoch, number, Math::max);
            return new Seen(points, scheduler.nowNanos(), redisMillis);
        });
        if (carried.numberByEpoch().isEmpty()) {
            onSaleSeen.accept(sale.name());
        }
        if (now.numberByEpoch().size() > 1) {
            check(sale, serverChanges.get());
        }
        if (seen.size() > MAX_SALES) {
            seen.entrySet().stream()
                    .min(Comparator.comparingLong(entry -> entry.getValue().atNanos()))
                    .ifPresent(oldest -> seen.remove(oldest.getKey()));
        }
    }
}

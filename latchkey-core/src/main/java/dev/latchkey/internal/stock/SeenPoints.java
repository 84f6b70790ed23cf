package dev.latchkey.internal.stock;

import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.LateArguments;
import dev.latchkey.internal.redis.Receiver;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ScriptRunner;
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
 * The furthest point of each sale's history that this client has seen. Every call on the sale carries it, and
 * {@code history.lua} suspends a sale that lacks it. After a change of server it is also sent on its own, so that an idle
 * client speaks up within the grace period.
 *
 * <p>Only a point that the replicas have counts, so a promotion that loses nothing acknowledged suspends nothing. A point
 * of an earlier epoch is kept until a call that carried it has been answered, since a later epoch need not include it.
 */
final class SeenPoints {
    static final Script EXISTS = SaleCalls.script("exists.lua");

    private static final Logger LOG = LoggerFactory.getLogger(SeenPoints.class);

    /** Redis remembers a purge for 30 days. An older point could take a new sale of the same name for a loss. */
    private static final long MEMORY_NANOS = TimeUnit.DAYS.toNanos(29);

    /** Twice as many as Redis can have, since those that others have purged stay until they are next checked. */
    private static final int MAX_SALES = 20_000;

    private final ScriptRunner runner;
    private final Scheduler scheduler;
    private final Consumer<String> onFound;
    private final Map<SaleKeys, Seen> seen = new ConcurrentHashMap<>();
    private final Set<SaleKeys> suspended = ConcurrentHashMap.newKeySet();
    private final AtomicLong serverChanges = new AtomicLong();

    private record Seen(Map<String, Long> numberByEpoch, long atNanos) {
        static final Seen NOTHING = new Seen(Map.of(), 0);

        String text() {
            StringBuilder text = new StringBuilder();
            numberByEpoch.forEach((epoch, number) ->
                    text.append(epoch).append(':').append(number).append(' '));
            return text.toString();
        }
    }

    /** The listener hears the name of a sale when it is first seen, and when it is found again after a change of server. */
    SeenPoints(ScriptRunner runner, Scheduler scheduler, Consumer<String> onFound) {
        this.onFound = onFound;
        this.runner = runner;
        this.scheduler = scheduler;
    }

    /** Starts a call that has the sale's keys, and carries what has been seen of it by the time it is sent. */
    Call call(SaleKeys sale, Script script) {
        return sale.call(script).lateArguments((server, nowNanos) -> {
            Seen carried = seen.getOrDefault(sale, Seen.NOTHING);
            String flags = (server.startedFromSnapshot() ? "s" : "")
                    + (server.grace().covers(nowNanos) ? "g" : "")
                    + (server.evictsLeases() ? "e" : "");
            String points = nowNanos - carried.atNanos() < MEMORY_NANOS ? carried.text() : "";
            return new LateArguments.Written(
                    List.of(server.id(), flags, points), (answer, settled) -> note(sale, carried, answer, settled));
        });
    }

    /** Returns whether calls on the sale carry a point. */
    boolean hasPoint(SaleKeys sale) {
        Seen known = seen.get(sale);
        return known != null && scheduler.nowNanos() - known.atNanos() < MEMORY_NANOS;
    }

    /** Returns whether the latest reply about the sale showed it suspended. */
    boolean isSuspended(SaleKeys sale) {
        return suspended.contains(sale);
    }

    /** Has every sale that this client knows checked, in the background. */
    void speakUp() {
        long change = serverChanges.incrementAndGet();
        seen.keySet().forEach(sale -> check(sale, change));
    }

    private void check(SaleKeys sale, long change) {
        runner.run(
                call(sale, EXISTS),
                Receiver.of(
                        reply -> {
                            if (reply.nextLong() != SaleCalls.NO_SALE) {
                                onFound.accept(sale.name());
                            }
                        },
                        failure -> {
                            if (failure.kind() == Failure.Kind.UNAVAILABLE && change == serverChanges.get()) {
                                check(sale, change);
                            }
                        }));
    }

    private void note(SaleKeys sale, Seen carried, String answer, boolean settled) {
        if (answer.equals("suspended")) {
            if (suspended.add(sale)) {
                onFound.accept(sale.name());
                LOG.error("Sale '{}' is suspended, and takes no orders until it is recovered or resumed.", sale.name());
            }
            return;
        }
        suspended.remove(sale);
        int colon = answer.indexOf(':');
        if (answer.equals("purged")) {
            seen.remove(sale, carried);
        } else if (colon > 0 && settled) {
            advance(sale, carried, answer.substring(0, colon), Long.parseLong(answer.substring(colon + 1)));
        }
    }

    private void advance(SaleKeys sale, Seen carried, String epoch, long number) {
        Seen now = seen.compute(sale, (unused, before) -> {
            Map<String, Long> points = new HashMap<>(before == null ? Map.of() : before.numberByEpoch());
            carried.numberByEpoch().forEach(points::remove);
            points.merge(epoch, number, Math::max);
            return new Seen(points, scheduler.nowNanos());
        });
        if (carried.numberByEpoch().isEmpty()) {
            onFound.accept(sale.name());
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

package dev.latchkey.internal.ledger.recording;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.ledger.recording.FollowedSale.State;
import dev.latchkey.internal.stock.events.Worker;
import dev.latchkey.stock.Subscription;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.sql.DataSource;

/**
 * Records some sales on one thread until it is closed. Each round gives one {@link Recorder} step to every sale that needs
 * one. No failure ends it, and only its own thread touches its state.
 *
 * <p>A quiet sale gets no step until the client's monitor says that it has changed. Quiet sales share five audits a second,
 * which look for what Redis cannot announce. Failing sales share ten retries a second, and so do stopped ones.
 *
 * <p>At the start and after a change of server every sale needs a step. Those that have not ended go first, and the others
 * get only a part of each round. With many sales those steps would outlast the grace period, in which a loss must be
 * reported, so it first checks all sales for losses at once.
 */
public final class Follower {
    private static final long REST_MILLIS = 100;
    private static final long LIST_EVERY_NANOS = MILLISECONDS.toNanos(500);
    private static final long RETRY_EVERY_NANOS = MILLISECONDS.toNanos(100);
    private static final long AUDIT_EVERY_NANOS = MILLISECONDS.toNanos(200);
    private static final int AUDIT_REST_PER_WORK = 10;
    private static final long QUIET_BEFORE_AUDIT_NANOS = SECONDS.toNanos(2);
    private static final long ENDED_SALES_NANOS_PER_ROUND = MILLISECONDS.toNanos(20);

    /** The steps of one round share this much time for going on with their backlogs. */
    private static final long BACKLOG_NANOS_PER_ROUND = MILLISECONDS.toNanos(250);

    /** Up to this many sales, their steps find a loss soon enough without a check of all at once. */
    private static final int FEW_SALES = 20;

    private static final Comparator<FollowedSale> LONGEST_WAITING =
            Comparator.comparingLong(FollowedSale::visitedNanos);

    private final DataSource database;
    private final Supplier<Set<String>> names;
    private final Function<String, Recorder> recorders;
    private final Map<String, FollowedSale> sales = new HashMap<>();
    private final FailureLog listing = new FailureLog("the list of sales");
    private final FailureLog auditing = new FailureLog("its quiet sales");
    private final FailureLog checking = new FailureLog("all its sales");
    private final Worker worker = new Worker("latchkey-ledger", unused -> run());

    private Set<String> listed = Set.of();
    private long checkedServerChanges = -1;
    private long listedNanos = System.nanoTime() - LIST_EVERY_NANOS;
    private long retriedNanos = System.nanoTime();
    private long auditedNanos = System.nanoTime();

    private Follower(DataSource database, Supplier<Set<String>> names, Function<String, Recorder> recorders) {
        this.database = database;
        this.names = names;
        this.recorders = recorders;
    }

    /** Starts to follow the sales that the supplier names, which it asks twice a second. */
    public static Subscription start(
            DataSource database, Supplier<Set<String>> names, Function<String, Recorder> recorders) {
        Follower follower = new Follower(database, names, recorders);
        follower.worker.start();
        return follower.worker;
    }

    private void run() {
        try {
            worker.repeat(this::round);
        } finally {
            sales.values().forEach(FollowedSale::close);
        }
    }

    private void round() {
        if (System.nanoTime() - listedNanos >= LIST_EVERY_NANOS) {
            attempt(this::list, listing);
            listedNanos = System.nanoTime();
        }
        if (System.nanoTime() - auditedNanos >= AUDIT_EVERY_NANOS) {
            audit();
        }
        if (System.nanoTime() - retriedNanos >= RETRY_EVERY_NANOS) {
            retriedNanos = System.nanoTime();
            longestWaiting(State.FAILING).ifPresent(FollowedSale::markChanged);
            longestWaiting(State.STOPPED).ifPresent(FollowedSale::markChanged);
        }
        if (!stepDueSales()) {
            worker.rest(REST_MILLIS);
        }
    }

    /** A sale that is no longer listed stays until a step has failed, so that its loss is reported. */
    private void list() {
        Set<String> before = listed;
        listed = names.get();
        List<Map.Entry<String, FollowedSale>> unlisted = sales.entrySet().stream()
                .filter(sale -> !listed.contains(sale.getKey()))
                .toList();
        for (Map.Entry<String, FollowedSale> sale : unlisted) {
            if (sale.getValue().state() != State.FOLLOWING) {
                sale.getValue().close();
                sales.remove(sale.getKey());
            } else if (before.contains(sale.getKey())) {
                sale.getValue().markChanged();
            }
        }
        listed.forEach(name -> sales.computeIfAbsent(name, unused -> new FollowedSale(recorders.apply(name), worker)));
    }

    private void audit() {
        long startNanos = System.nanoTime();
        longestWaiting(State.FOLLOWING)
                .filter(sale -> startNanos - sale.visitedNanos() >= QUIET_BEFORE_AUDIT_NANOS)
                .ifPresent(sale -> attempt(sale::audit, auditing));
        long nowNanos = System.nanoTime();
        // An audit can wait a whole timeout for a shard that is down, so a slow one delays the next in proportion.
        auditedNanos = nowNanos + AUDIT_REST_PER_WORK * (nowNanos - startNanos);
    }

    /** Returns whether any was due. */
    private boolean stepDueSales() {
        long nowNanos = System.nanoTime();
        List<FollowedSale> due = sales.values().stream()
                .filter(sale -> sale.isDue(nowNanos))
                .sorted(Comparator.comparing(FollowedSale::hasEnded).thenComparing(LONGEST_WAITING))
                .toList();
        long onEndedNanos = 0;
        for (FollowedSale sale : due) {
            if (worker.isStopping() || onEndedNanos >= ENDED_SALES_NANOS_PER_ROUND) {
                break;
            }
            checkForLossesIfDue(sale);
            boolean hadEnded = sale.hasEnded();
            long startNanos = System.nanoTime();
            step(sale, startNanos + BACKLOG_NANOS_PER_ROUND / due.size());
            onEndedNanos += hadEnded ? System.nanoTime() - startNanos : 0;
        }
        return !due.isEmpty();
    }

    /** It tries once for each change of server. If that fails, the steps still find any loss, only later. */
    private void checkForLossesIfDue(FollowedSale any) {
        long changes = any.recorder().sale().serverChanges();
        if (changes != checkedServerChanges && sales.size() > FEW_SALES) {
            checkedServerChanges = changes;
            Map<String, Recorder> all = new HashMap<>();
            sales.forEach((name, sale) -> all.put(name, sale.recorder()));
            attempt(() -> Recorder.checkForLosses(database, all), checking);
        }
    }

    /** Sales mostly fail for one cause, so when one works again the others need not wait for their turns. */
    private void step(FollowedSale sale, long endNanos) {
        boolean wasFailing = sale.state() == State.FAILING;
        sale.step(() -> System.nanoTime() - endNanos < 0 && !worker.isStopping());
        if (wasFailing && sale.state() != State.FAILING) {
            sales.values().stream()
                    .filter(other -> other.state() == State.FAILING)
                    .forEach(FollowedSale::markChanged);
        }
    }

    private Optional<FollowedSale> longestWaiting(State state) {
        return sales.values().stream()
                .filter(sale -> sale.state() == state && !sale.isChanged())
                .min(LONGEST_WAITING);
    }

    private static void attempt(Runnable work, FailureLog log) {
        try {
            work.run();
            log.clear();
        } catch (RuntimeException e) {
            log.report(e);
        }
    }
}

package dev.latchkey.sql;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.stock.SaleChanges;
import dev.latchkey.internal.threads.DaemonThreads;
import dev.latchkey.internal.threads.Signal;
import dev.latchkey.internal.threads.Wakeup;
import dev.latchkey.sql.FollowedSale.State;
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
 * One thread that gives a batch in turn to each of some sales that needs one, until closed. No failure ends it.
 *
 * <p>A quiet sale costs it nothing until the client's monitor says that it has changed, apart from an audit, of which
 * all quiet sales share five a second. Failing sales share ten retries a second, and so do stopped ones.
 *
 * <p>At the start and after a change of server every sale needs a step. Those that have not ended go first, and the others
 * get only a part of each round. Many steps would outlast a grace period, so it first speaks up for all sales at once.
 */
final class Follower implements Subscription {
    private static final long REST_MILLIS = 100;
    private static final long LIST_EVERY_NANOS = MILLISECONDS.toNanos(500);
    private static final long RETRY_EVERY_NANOS = MILLISECONDS.toNanos(100);
    private static final long AUDIT_EVERY_NANOS = MILLISECONDS.toNanos(200);
    private static final int AUDIT_REST_PER_WORK = 10;
    private static final long QUIET_BEFORE_AUDIT_NANOS = SECONDS.toNanos(2);
    private static final long ENDED_SALES_NANOS_PER_ROUND = MILLISECONDS.toNanos(20);
    private static final int FEW_SALES = 20;
    private static final long CLOSE_WAIT_MILLIS = 30_000;
    private static final Comparator<FollowedSale> LONGEST_WAITING =
            Comparator.comparingLong(FollowedSale::visitedNanos);

    private final DataSource database;
    private final Supplier<Set<String>> names;
    private final Function<String, Recorder> recorders;
    private final Map<String, FollowedSale> sales = new HashMap<>();
    private final Trouble listing = new Trouble("the list of sales");
    private final Trouble auditing = new Trouble("its quiet sales");
    private final Trouble speaking = new Trouble("all its sales");
    private final Thread thread = DaemonThreads.create("latchkey-ledger", this::run);
    private final Wakeup wakeup = new Wakeup();
    private final Signal stop = new Signal();
    private final Signal ended = new Signal();

    private Set<String> listed = Set.of();
    private long spokenForChanges = -1;
    private long listedNanos = System.nanoTime() - LIST_EVERY_NANOS;
    private long retriedNanos = System.nanoTime();
    private long auditedNanos = System.nanoTime();

    private Follower(DataSource database, Supplier<Set<String>> names, Function<String, Recorder> recorders) {
        this.database = database;
        this.names = names;
        this.recorders = recorders;
    }

    static Follower start(DataSource database, Supplier<Set<String>> names, Function<String, Recorder> recorders) {
        Follower follower = new Follower(database, names, recorders);
        follower.thread.start();
        return follower;
    }

    private void run() {
        try {
            while (!stop.isRaised()) {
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
                    wakeup.await(REST_MILLIS);
                }
            }
        } finally {
            sales.values().forEach(FollowedSale::close);
            ended.raise();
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
        listed.forEach(name -> sales.computeIfAbsent(name, unused -> new FollowedSale(recorders.apply(name), wakeup)));
    }

    private void audit() {
        long startNanos = System.nanoTime();
        longestWaiting(State.FOLLOWING)
                .filter(sale -> startNanos - sale.visitedNanos() >= QUIET_BEFORE_AUDIT_NANOS)
                .ifPresent(sale -> attempt(sale::audit, auditing));
        long nowNanos = System.nanoTime();
        // An audit that waits for a shard which is away must leave the other shards' sales most of the time.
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
            if (stop.isRaised() || onEndedNanos >= ENDED_SALES_NANOS_PER_ROUND) {
                break;
            }
            speakUpIfDue(sale);
            boolean hadEnded = sale.hasEnded();
            long startNanos = System.nanoTime();
            step(sale);
            onEndedNanos += hadEnded ? System.nanoTime() - startNanos : 0;
        }
        return !due.isEmpty();
    }

    /** It tries once for each change, since the steps find the same. */
    private void speakUpIfDue(FollowedSale any) {
        long changes = SaleChanges.serverChanges(any.recorder().sale());
        if (changes != spokenForChanges && sales.size() > FEW_SALES) {
            spokenForChanges = changes;
            Map<String, Recorder> all = new HashMap<>();
            sales.forEach((name, sale) -> all.put(name, sale.recorder()));
            attempt(() -> Recorder.speakUp(database, all), speaking);
        }
    }

    /** Sales mostly fail for one cause, so when one works again the others need not wait for their turns. */
    private void step(FollowedSale sale) {
        boolean wasFailing = sale.state() == State.FAILING;
        sale.step();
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

    private static void attempt(Runnable work, Trouble trouble) {
        try {
            work.run();
            trouble.clear();
        } catch (RuntimeException e) {
            trouble.report(e);
        }
    }

    @Override
    public void close() {
        stop.raise();
        wakeup.wake();
        ended.await(CLOSE_WAIT_MILLIS);
    }
}

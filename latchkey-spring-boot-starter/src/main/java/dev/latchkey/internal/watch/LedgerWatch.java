package dev.latchkey.internal.watch;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.Latchkey;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.threads.Signal;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Subscription;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BooleanSupplier;

/**
 * Keeps the ledger's last known status of each sale, so that a probe or a scrape reads memory and never waits for the
 * database.
 *
 * <p>One thread surveys the sales in turn, and then rests for several times as long as that took, so many sales make the
 * figures older and not the load higher. An outage neither raises an alarm about a loss nor clears one, but no sale is
 * OK while the database is away. A purged sale is not asked about again until Redis has its name.
 */
public final class LedgerWatch {
    private static final long SHORTEST_REST_MILLIS = 1_000;
    private static final long LONGEST_REST_MILLIS = 30_000;
    private static final int REST_PER_WORK = 4;

    private final Latchkey latchkey;
    private final SqlLedger ledger;
    private final Map<String, LedgerStatus> statuses = new ConcurrentSkipListMap<>();

    private volatile long surveyedAtNanos = System.nanoTime();
    private volatile Optional<String> failure = Optional.empty();

    /** Knows nothing until the first survey. */
    public LedgerWatch(Latchkey latchkey, SqlLedger ledger) {
        this.latchkey = latchkey;
        this.ledger = ledger;
    }

    /** Surveys until closed. Closing does not interrupt the thread, since that would close H2's file for all its users. */
    public Subscription start() {
        Signal stop = new Signal();
        Scheduler.daemon("latchkey-ledger-watch", () -> run(stop)).start();
        return stop::raise;
    }

    /** Returns the names of the sales of which the ledger has more than Redis, sorted. */
    public List<String> lost() {
        return statuses.entrySet().stream()
                .filter(sale -> sale.getValue().state().isLoss())
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Returns a live view, sorted by name. */
    public Map<String, LedgerStatus> statuses() {
        return statuses;
    }

    /** Returns the time since the last survey that reached every sale. */
    public Duration age() {
        return Duration.ofNanos(System.nanoTime() - surveyedAtNanos);
    }

    /** Returns why the last survey did not reach every sale. */
    public Optional<String> failure() {
        return failure;
    }

    private void run(Signal stop) {
        while (!stop.isRaised()) {
            long startNanos = System.nanoTime();
            survey(stop::isRaised);
            long workMillis = failure.isEmpty() ? NANOSECONDS.toMillis(System.nanoTime() - startNanos) : 0;
            stop.await(Math.max(SHORTEST_REST_MILLIS, Math.min(LONGEST_REST_MILLIS, REST_PER_WORK * workMillis)));
        }
    }

    /** Asks about each sale once, unless it is stopped first. */
    public void survey(BooleanSupplier stopped) {
        failure = refreshAll(stopped).map(e -> String.valueOf(e.getMessage()));
        if (failure.isEmpty()) {
            surveyedAtNanos = System.nanoTime();
        }
    }

    /** Returns the last failure. It goes on past a sale whose shard is away, but not past a database that is. */
    private Optional<RuntimeException> refreshAll(BooleanSupplier stopped) {
        try {
            List<String> recorded = ledger.sales();
            Set<String> inRedis = Set.copyOf(latchkey.sales());
            statuses.keySet().retainAll(Set.copyOf(recorded));
            Optional<RuntimeException> failed = Optional.empty();
            for (String name : recorded) {
                LedgerStatus known = statuses.get(name);
                boolean settled = known != null && known.state() == LedgerStatus.State.PURGED;
                if (!stopped.getAsBoolean() && (!settled || inRedis.contains(name))) {
                    Optional<RuntimeException> own = refresh(name);
                    failed = own.isPresent() ? own : failed;
                }
            }
            return failed;
        } catch (DatabaseException e) {
            statuses.replaceAll((sale, last) -> last.state() == LedgerStatus.State.OK ? stalled(last, e) : last);
            return Optional.of(e);
        } catch (RuntimeException e) {
            return Optional.of(e);
        }
    }

    private static LedgerStatus stalled(LedgerStatus last, DatabaseException outage) {
        return new LedgerStatus(
                LedgerStatus.State.STALLED,
                Optional.ofNullable(outage.getMessage()),
                last.position(),
                last.applied(),
                last.lag(),
                last.refused());
    }

    private Optional<RuntimeException> refresh(String name) {
        try {
            statuses.put(name, ledger.status(latchkey.sale(name)));
        } catch (NoSuchSaleException e) {
            statuses.remove(name);
        } catch (DatabaseException e) {
            throw e;
        } catch (RuntimeException e) {
            return Optional.of(e);
        }
        return Optional.empty();
    }
}

package dev.latchkey.sql;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.Latchkey;
import dev.latchkey.internal.stock.SaleChanges;
import dev.latchkey.internal.threads.DaemonThreads;
import dev.latchkey.internal.threads.Signal;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.Subscription;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BooleanSupplier;

/**
 * Keeps the ledger's last known status of each sale, so that a probe or a scrape reads memory and never waits for the
 * database.
 *
 * <p>One thread surveys the sales that have changed or are not in order, and a few of the others in turn, so quiet sales
 * cost the same however many they are. It then rests for several times as long as that took, so many busy sales make the
 * figures older and not the load higher. An outage neither raises an alarm about a loss nor clears one, but no sale is
 * OK while the database is away. A purged sale is not asked about again until Redis has its name.
 */
final class StatusWatcher implements LedgerWatch {
    private static final long SHORTEST_REST_MILLIS = 1_000;
    private static final long LONGEST_REST_MILLIS = 30_000;
    private static final int REST_PER_WORK = 4;
    private static final int QUIET_SALES_PER_SURVEY = 5;

    /** The ledger's list of sales is read this many names to a survey, on average, while nothing says that it has changed. */
    private static final int NAMES_PER_SURVEY = 100;

    private final Latchkey latchkey;
    private final SqlLedger ledger;
    private final Map<String, LedgerStatus> statuses = new ConcurrentSkipListMap<>();

    private final Set<String> changed = ConcurrentHashMap.newKeySet();

    /** The sales that are not purged, in the order in which they were last asked about. */
    private final Map<String, Subscription> watched = new LinkedHashMap<>();

    private Set<String> recorded = Set.of();
    private int surveysSinceListing;

    private volatile long surveyedAtNanos = System.nanoTime();
    private volatile Optional<String> failure = Optional.empty();

    StatusWatcher(Latchkey latchkey, SqlLedger ledger) {
        this.latchkey = latchkey;
        this.ledger = ledger;
    }

    /** Surveys until closed. Closing does not interrupt the thread, since that would close H2's file for all its users. */
    @Override
    public Subscription start() {
        Signal stop = new Signal();
        DaemonThreads.create("latchkey-ledger-watch", () -> run(stop)).start();
        return stop::raise;
    }

    @Override
    public List<String> lost() {
        return statuses.entrySet().stream()
                .filter(sale -> sale.getValue().state().isLoss())
                .map(Map.Entry::getKey)
                .toList();
    }

    @Override
    public Map<String, LedgerStatus> statuses() {
        return statuses;
    }

    @Override
    public Duration age() {
        return Duration.ofNanos(System.nanoTime() - surveyedAtNanos);
    }

    @Override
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
        unwatchAll();
    }

    @Override
    public void survey() {
        survey(() -> false);
    }

    /** Asks once about each sale that needs it, unless it is stopped first. */
    private synchronized void survey(BooleanSupplier stopped) {
        failure = refreshAll(stopped).map(e -> String.valueOf(e.getMessage()));
        if (failure.isEmpty()) {
            surveyedAtNanos = System.nanoTime();
        }
    }

    /** Returns the last failure. It goes on past a sale whose shard is away, but not past a database that is. */
    private Optional<RuntimeException> refreshAll(BooleanSupplier stopped) {
        try {
            Set<String> inRedis = SaleChanges.names(latchkey::sale);
            listRecorded(inRedis);
            Optional<RuntimeException> failed = Optional.empty();
            for (String name : due(inRedis)) {
                if (!stopped.getAsBoolean()) {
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

    private void listRecorded(Set<String> inRedis) {
        if (++surveysSinceListing * NAMES_PER_SURVEY >= recorded.size() || !recorded.containsAll(inRedis)) {
            recorded = Set.copyOf(ledger.sales());
            surveysSinceListing = 0;
            statuses.keySet().retainAll(recorded);
            List.copyOf(watched.keySet()).stream()
                    .filter(name -> !recorded.contains(name))
                    .forEach(this::unwatch);
        }
    }

    private Set<String> due(Set<String> inRedis) {
        Set<String> due = new LinkedHashSet<>();
        recorded.stream().filter(name -> !isQuiet(name, inRedis.contains(name))).forEach(due::add);
        due.addAll(watched.keySet().stream()
                .filter(name -> !due.contains(name))
                .limit(QUIET_SALES_PER_SURVEY)
                .toList());
        return due;
    }

    private boolean isQuiet(String name, boolean inRedis) {
        LedgerStatus known = statuses.get(name);
        if (known == null || known.state() == LedgerStatus.State.PURGED) {
            return known != null && !inRedis;
        }
        boolean inOrder = known.state() == LedgerStatus.State.OK && known.lag() == 0 && known.refused() == 0;
        return inOrder && inRedis && watched.containsKey(name) && !changed.contains(name);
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
        Sale sale = latchkey.sale(name);
        Subscription watching = watched.remove(name);
        watched.put(name, watching != null ? watching : SaleChanges.watch(sale, () -> changed.add(name)));
        changed.remove(name);
        try {
            LedgerStatus status = ledger.status(sale);
            statuses.put(name, status);
            if (status.state() == LedgerStatus.State.PURGED) {
                unwatch(name);
            }
        } catch (NoSuchSaleException e) {
            statuses.remove(name);
        } catch (DatabaseException e) {
            throw e;
        } catch (RuntimeException e) {
            changed.add(name);
            return Optional.of(e);
        }
        return Optional.empty();
    }

    private synchronized void unwatchAll() {
        List.copyOf(watched.keySet()).forEach(this::unwatch);
    }

    private void unwatch(String name) {
        Optional.ofNullable(watched.remove(name)).ifPresent(Subscription::close);
        changed.remove(name);
    }
}

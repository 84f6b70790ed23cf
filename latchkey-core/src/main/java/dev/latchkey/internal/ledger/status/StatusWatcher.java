package dev.latchkey.internal.ledger.status;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.ledger.tables.SalesTable;
import dev.latchkey.internal.stock.RedisSale;
import dev.latchkey.internal.stock.events.Worker;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.LedgerWatch;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.Subscription;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Keeps the ledger's last known status of each sale in memory.
 *
 * <p>A survey asks about the sales that have changed or are not OK, and about a few others in turn, so quiet sales cost the
 * same however many they are. The thread then rests for four times as long as the survey took, so with many busy sales the
 * figures get older and the load stays bounded. A purged sale is not asked about again until Redis lists its name.
 *
 * <p>Surveys run under this object's monitor. What readers see is concurrent or volatile, so they never wait for one.
 */
public final class StatusWatcher implements LedgerWatch {
    private static final long SHORTEST_REST_MILLIS = 1_000;
    private static final long LONGEST_REST_MILLIS = 30_000;
    private static final int REST_PER_WORK = 4;
    private static final int QUIET_SALES_PER_SURVEY = 5;

    /** A ledger with 300 sales has its list read every third survey, and so on, or sooner if Redis lists a new sale. */
    private static final int NAMES_PER_SURVEY = 100;

    private final StatusReader reader;
    private final Supplier<Set<String>> namesInRedis;
    private final Function<String, Sale> sales;
    private final Map<String, LedgerStatus> statuses = new ConcurrentSkipListMap<>();

    private final Set<String> changed = ConcurrentHashMap.newKeySet();

    /** The sales that are not purged, in the order in which they were last asked about. */
    private final Map<String, Subscription> watched = new LinkedHashMap<>();

    private final AtomicInteger runningThreads = new AtomicInteger();

    private Set<String> recorded = Set.of();
    private int surveysSinceListing;

    private volatile long surveyedAtNanos = System.nanoTime();
    private volatile Optional<String> failure = Optional.empty();

    public StatusWatcher(StatusReader reader, Supplier<Set<String>> namesInRedis, Function<String, Sale> sales) {
        this.reader = reader;
        this.namesInRedis = namesInRedis;
        this.sales = sales;
    }

    /** Closing does not wait for a survey, which may be waiting for the database. */
    @Override
    public Subscription start() {
        Worker worker = new Worker("latchkey-ledger-watch", this::run);
        worker.start();
        return worker::stop;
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
        return Collections.unmodifiableMap(statuses);
    }

    @Override
    public Duration age() {
        return Duration.ofNanos(System.nanoTime() - surveyedAtNanos);
    }

    @Override
    public Optional<String> failure() {
        return failure;
    }

    private void run(Worker worker) {
        runningThreads.incrementAndGet();
        try {
            worker.repeat(() -> surveyAndPause(worker));
        } finally {
            runningThreads.decrementAndGet();
            unwatchAll();
        }
    }

    private void surveyAndPause(Worker worker) {
        long startNanos = System.nanoTime();
        surveyAndKeepWatching(worker::isStopping);
        long workMillis = failure.isEmpty() ? NANOSECONDS.toMillis(System.nanoTime() - startNanos) : 0;
        worker.pause(Math.max(SHORTEST_REST_MILLIS, Math.min(LONGEST_REST_MILLIS, REST_PER_WORK * workMillis)));
    }

    @Override
    public synchronized void survey() {
        surveyAndKeepWatching(() -> false);
        if (runningThreads.get() == 0) {
            unwatchAll(); // The caller has nothing to close, so the client would check these sales for ever.
        }
    }

    /** Asks once about each sale that needs it, unless it is stopped first, and has the client report later changes. */
    public synchronized void surveyAndKeepWatching(BooleanSupplier stopped) {
        failure = refreshAll(stopped).map(e -> String.valueOf(e.getMessage()));
        if (failure.isEmpty()) {
            surveyedAtNanos = System.nanoTime();
        }
    }

    /** Returns the last failure. It goes on past a sale whose shard is away, but not past a database that is. */
    private Optional<RuntimeException> refreshAll(BooleanSupplier stopped) {
        try {
            Set<String> inRedis = namesInRedis.get();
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
            recorded = Set.copyOf(SalesTable.names(reader.database()));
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
        boolean healthy = known.state() == LedgerStatus.State.OK && known.lag() == 0 && known.refused() == 0;
        return healthy && inRedis && watched.containsKey(name) && !changed.contains(name);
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
        RedisSale sale = RedisSale.of(sales.apply(name));
        Subscription watching = watched.remove(name);
        watched.put(name, watching != null ? watching : sale.watch(() -> changed.add(name)));
        changed.remove(name);
        try {
            LedgerStatus status = reader.read(sale);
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

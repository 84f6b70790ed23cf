package dev.latchkey.server.watch;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.Latchkey;
import dev.latchkey.server.cli.Errors;
import dev.latchkey.server.recovery.Losses;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.stock.NoSuchSaleException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CountDownLatch;

/**
 * Keeps the ledger's last known status of each sale, so that a probe or a scrape reads memory and never waits for the
 * database.
 *
 * <p>One thread surveys the sales in turn, and then rests for several times as long as that took, so many sales make the
 * figures older and not the load higher. A sale that cannot be asked about keeps its last status: an outage neither
 * raises an alarm about a loss nor clears one. A purged sale is not asked about again until Redis has its name.
 */
public final class LedgerWatch implements AutoCloseable {
    private static final long SHORTEST_REST_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long LONGEST_REST_NANOS = Duration.ofSeconds(30).toNanos();
    private static final int REST_PER_WORK = 4;

    private final Latchkey latchkey;
    private final SqlLedger ledger;
    private final Map<String, LedgerStatus> statuses = new ConcurrentSkipListMap<>();
    private final CountDownLatch closed = new CountDownLatch(1);

    private volatile long surveyedAtNanos = System.nanoTime();
    private volatile Optional<String> failure = Optional.empty();

    LedgerWatch(Latchkey latchkey, SqlLedger ledger) {
        this.latchkey = latchkey;
        this.ledger = ledger;
    }

    void start() {
        Thread thread = new Thread(this::run, "latchkey-ledger-watch");
        thread.setDaemon(true);
        thread.start();
    }

    /** Returns the names of the sales of which the ledger has more than Redis, sorted. */
    public List<String> lost() {
        return statuses.entrySet().stream()
                .filter(sale -> Losses.isLoss(sale.getValue().state()))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Returns a live view, sorted by name. */
    Map<String, LedgerStatus> statuses() {
        return statuses;
    }

    /** Returns the time since the last survey that reached every sale. */
    Duration age() {
        return Duration.ofNanos(System.nanoTime() - surveyedAtNanos);
    }

    /** Returns why the last survey did not reach every sale. */
    Optional<String> failure() {
        return failure;
    }

    private void run() {
        try {
            long restNanos = 0;
            while (!closed.await(restNanos, NANOSECONDS)) {
                long startNanos = System.nanoTime();
                failure = survey().map(Errors::messageOf);
                restNanos = SHORTEST_REST_NANOS;
                if (failure.isEmpty()) {
                    surveyedAtNanos = System.nanoTime();
                    long inProportion = REST_PER_WORK * (surveyedAtNanos - startNanos);
                    restNanos = Math.max(restNanos, Math.min(LONGEST_REST_NANOS, inProportion));
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns the last failure. It goes on past a sale whose shard is away, but not past a database that is. */
    Optional<RuntimeException> survey() {
        try {
            List<String> recorded = ledger.sales();
            Set<String> inRedis = Set.copyOf(latchkey.sales());
            statuses.keySet().retainAll(Set.copyOf(recorded));
            Optional<RuntimeException> failed = Optional.empty();
            for (String name : recorded) {
                LedgerStatus known = statuses.get(name);
                boolean settled = known != null && known.state() == LedgerStatus.State.PURGED;
                if (closed.getCount() > 0 && (!settled || inRedis.contains(name))) {
                    Optional<RuntimeException> own = refresh(name);
                    failed = own.isPresent() ? own : failed;
                }
            }
            return failed;
        } catch (RuntimeException e) {
            return Optional.of(e);
        }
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

    /** Does not interrupt the thread, since that would close H2's file for all its users. */
    @Override
    public void close() {
        closed.countDown();
    }
}

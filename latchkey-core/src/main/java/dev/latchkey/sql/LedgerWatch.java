package dev.latchkey.sql;

import dev.latchkey.stock.Subscription;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The last known {@link LedgerStatus} of each sale that a ledger has. A health check or a metrics scrape reads it from
 * memory, and never waits for the database. Safe for many threads.
 *
 * <p>A survey asks about the sales that have changed or are not {@code OK}, and about five others in turn. An outage
 * neither reports a loss nor clears one, but no sale is {@code OK} while the database is away.
 */
public interface LedgerWatch {
    /** Surveys on a thread of its own, about once a second, until closed. It may then be started again. */
    Subscription start();

    /**
     * Surveys once, on this thread. It throws nothing: see {@link #failure}. A watch that has not been started does not hear
     * of changes, so it asks about every sale.
     */
    void survey();

    /** Returns a live, unmodifiable view, sorted by name. It is empty until the first survey. */
    Map<String, LedgerStatus> statuses();

    /** Returns the names of the sales of which the ledger has more than Redis, sorted. */
    List<String> lost();

    /** Returns the time since the last survey that did not fail. */
    Duration age();

    /** Returns why the last survey did not reach every sale that it asked about. */
    Optional<String> failure();
}

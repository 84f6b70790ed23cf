package dev.latchkey.server.recovery;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.server.cli.RedisOptions;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleConflictException;
import java.util.List;
import java.util.Optional;

/**
 * The ledger that a command's flags name, or else the local one, for a command that also works without. Its questions write
 * nothing to Redis, so a ledger that belongs to another Redis does no harm.
 */
public final class LedgerAtHand implements AutoCloseable {
    /** No ledger. It has no sales, and knows of no loss. */
    public static final LedgerAtHand NONE = new LedgerAtHand(Optional.empty(), List.of(), "no ledger", false);

    private final Optional<HikariDataSource> pool;
    private final List<String> sales;
    private final String description;
    private final boolean mayFollowAnother;

    private LedgerAtHand(
            Optional<HikariDataSource> pool, List<String> sales, String description, boolean mayFollowAnother) {
        this.pool = pool;
        this.sales = sales;
        this.description = description;
        this.mayFollowAnother = mayFollowAnother;
    }

    /** Connects, if there is a ledger. It creates none. */
    public static LedgerAtHand open(LedgerOption option, RedisOptions redis) {
        Optional<HikariDataSource> pool = option.open(redis.data().folder());
        try {
            if (pool.filter(LedgerOption::hasTables).isPresent()) {
                return new LedgerAtHand(
                        pool,
                        LedgerOption.upgrade(pool.get()),
                        option.describe(redis.data().folder()),
                        option.mayFollowAnother(redis));
            }
        } catch (RuntimeException e) {
            pool.ifPresent(HikariDataSource::close);
            throw e;
        }
        pool.ifPresent(HikariDataSource::close);
        return NONE;
    }

    /** Returns the ledger, if there is one. */
    public Optional<SqlLedger> ledger() {
        return pool.map(SqlLedger::on);
    }

    /** Returns the ledger, unless it may be another Redis's and has never followed this sale. */
    public Optional<SqlLedger> ledgerFor(Sale sale) {
        return ledger().filter(unused -> !mayFollowAnother || sales.contains(sale.name()));
    }

    /** Returns the names of its sales, also those that Redis no longer has. */
    public List<String> sales() {
        return sales;
    }

    /** Returns whether it has the sale, and the sale needs a recovery. A suspended sale does. */
    public boolean knowsAsLost(Sale sale) {
        return sales.contains(sale.name()) && LedgerOption.needsRecovery(ledger().orElseThrow(), sale);
    }

    /** Returns whether what it has under this sale's name is an earlier sale, which had ended. */
    public boolean hasEarlierNamesake(Sale sale) {
        try {
            ledger().filter(unused -> sales.contains(sale.name())).ifPresent(own -> own.previewRecovery(sale));
            return false;
        } catch (SaleConflictException e) {
            return true;
        }
    }

    /** Returns a sentence to follow what it has said of a loss, beginning with a space, if it may be another Redis's. */
    public String doubt() {
        return mayFollowAnother ? " If that ledger is another Redis's, give --jdbc or --no-ledger." : "";
    }

    /** Returns its name for a message, such as "the ledger in /data". */
    public String describe() {
        return description;
    }

    @Override
    public void close() {
        pool.ifPresent(HikariDataSource::close);
    }
}

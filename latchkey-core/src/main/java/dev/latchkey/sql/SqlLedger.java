package dev.latchkey.sql;

import dev.latchkey.Latchkey;
import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.ledger.recording.Follower;
import dev.latchkey.internal.ledger.recording.Recorder;
import dev.latchkey.internal.ledger.recovery.Recoverer;
import dev.latchkey.internal.ledger.status.Comparer;
import dev.latchkey.internal.ledger.status.StatusReader;
import dev.latchkey.internal.ledger.status.StatusWatcher;
import dev.latchkey.internal.ledger.tables.Position;
import dev.latchkey.internal.ledger.tables.RecordedOrders;
import dev.latchkey.internal.ledger.tables.RefusedEvents;
import dev.latchkey.internal.ledger.tables.SaleTables;
import dev.latchkey.internal.ledger.tables.SalesTable;
import dev.latchkey.internal.stock.RedisSale;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.StockLimits;
import dev.latchkey.stock.Subscription;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.sql.DataSource;

/**
 * Keeps sales' orders and levels in SQL tables, applying each event exactly once and in order. Any number of threads and
 * servers may follow the same sale into the same database. It needs the tables of {@link SqlSchema}.
 *
 * <p>An event that the database refuses is recorded, and the rest go on. If Redis turns out to have lost an event that
 * was applied, the ledger stops and suspends the sale; see {@link #status} and {@link #recover}.
 *
 * <p>Calls throw {@link DatabaseException} when the database fails, and what {@link Sale} throws when Redis does. All are
 * safe to repeat. A sale may be a decorator or a proxy, as long as it forwards {@link Sale#unwrap}.
 */
public final class SqlLedger {
    /** The group by which a ledger holds up {@link Sale#purge}, unless it is given another. */
    public static final String GROUP = "latchkey-ledger";

    private final DataSource database;
    private final String group;

    private SqlLedger(DataSource database, String group) {
        this.database = Objects.requireNonNull(database, "The data source is null.");
        this.group = StockLimits.checkId("A group", group);
    }

    /** Returns the ledger in this database, without connecting. Pass a pool: each transaction borrows a connection. */
    public static SqlLedger on(DataSource database) {
        return new SqlLedger(database, GROUP);
    }

    /** Returns this ledger under another group. Two databases that record the same sale each need their own. */
    public SqlLedger withGroup(String group) {
        return new SqlLedger(database, group);
    }

    /**
     * Applies the events that the sale has now, and returns.
     *
     * @throws LedgerStoppedException if the sale in Redis does not continue the ledger's history
     */
    public void catchUp(Sale sale) {
        recorder(sale).catchUp();
    }

    /**
     * Applies the sale's events on a thread of its own, until closed. It outlasts outages of either side, logs when the
     * ledger stops, and goes on after a recovery.
     *
     * @throws NoSuchSaleException if Redis does not have the sale
     */
    public Subscription follow(Sale sale) {
        Recorder recorder = recorder(sale);
        recorder.holdUpPurge();
        Set<String> only = Set.of(RedisSale.of(sale).name());
        return Follower.start(database, () -> only, name -> recorder);
    }

    /**
     * As {@link #follow}, on one thread, for all of the client's sales. A new sale is found within about a second. Quiet
     * sales share a fixed number of checks a second, however many they are. It may be called while Redis is away.
     */
    public Subscription followAll(Latchkey latchkey) {
        Objects.requireNonNull(latchkey, "The client is null.");
        return Follower.start(database, saleNames(latchkey), name -> recorder(latchkey.sale(name)));
    }

    /** Returns the names of the sales that the ledger has, oldest first, also those that Redis has lost or purged. */
    public List<String> sales() {
        return SalesTable.names(database);
    }

    /**
     * Returns an order as the ledger has it, also after Redis has forgotten it or its whole sale. If the id has been used
     * again since, this is the later order. It does not call Redis.
     */
    public Optional<RecordedOrder> order(String sale, String orderId) {
        StockLimits.checkId("A sale's name", sale);
        StockLimits.checkId("An order's id", orderId);
        SaleTables tables =
                new SaleTables(database, SalesTable.position(database, sale).saleId());
        return Optional.ofNullable(
                        new RecordedOrders(tables).byId(List.of(orderId)).get(orderId))
                .map(row -> new RecordedOrder(row.record(), row.createdAt(), row.updatedAt()));
    }

    /**
     * Returns how the ledger stands with the sale. It asks the database and Redis, so every server gets the same answer.
     *
     * @throws NoSuchSaleException if neither has the sale
     */
    public LedgerStatus status(Sale sale) {
        return new StatusReader(database, group).read(RedisSale.of(sale));
    }

    /** Returns a watch that keeps the {@link #status} of each of the ledger's sales in memory, once it is started. */
    public LedgerWatch watch(Latchkey latchkey) {
        Objects.requireNonNull(latchkey, "The client is null.");
        return new StatusWatcher(new StatusReader(database, group), saleNames(latchkey), latchkey::sale);
    }

    /**
     * Returns the oldest events that the database refused. Delete their rows once they are dealt with.
     *
     * @param limit from 1 to 10,000
     */
    public List<RefusedEvent> refused(Sale sale, int limit) {
        Require.between("The limit", limit, 1, StockLimits.PAGE);
        return RefusedEvents.oldest(database, RedisSale.of(sale).name(), limit);
    }

    /**
     * Catches up and compares every level with Redis's. Orders that arrive meanwhile cause no difference. A ledger that
     * has stopped is compared as it stands.
     */
    public LedgerComparison compare(Sale sale) {
        return comparer(sale).compare();
    }

    /**
     * Passes on, oldest first, each order that Redis has and the ledger lacks or has otherwise. Pause the sale
     * first, or orders that are merely on their way to the ledger are among them.
     */
    public void forEachUnrecorded(Sale sale, Consumer<? super OrderRecord> action) {
        comparer(sale).forEachUnrecorded(action);
    }

    /**
     * Writes a sale that Redis has lost back into it, paused, with its rules, levels, orders, deadlines and adjustment
     * ids. Events that the ledger had not applied, or had refused, are not part of it. If it is interrupted, run it again.
     *
     * @throws SaleConflictException if Redis has the sale, or the ledger does not
     */
    public void rebuild(Sale sale) {
        recoverer(sale).rebuild();
    }

    /**
     * Brings a sale that Redis has lost, wholly or in part, to the union of what Redis and the ledger know, on both sides.
     * It ends a suspension, and leaves the sale paused unless it had ended. Buyers are kept out meanwhile. If it is
     * interrupted, run it again. A sale that has lost nothing, or was purged, is left as it is.
     *
     * <p>Where the two sides differ on an order, refunded beats sold, and sold beats held, expired or cancelled. If the
     * union exceeds the stock, holds give way first and then the newest sales. Those are {@linkplain Recovery#displaced()
     * displaced}, for you to refund.
     *
     * @throws NoSuchSaleException if neither side has the sale
     * @throws SaleConflictException if the ledger's sale had ended and Redis has a later one of its name
     */
    public Recovery recover(Sale sale) {
        return recoverer(sale).recover();
    }

    /** Returns what {@link #recover} would do now, and writes nothing. Its counts include what the ledger merely lags by. */
    public Recovery previewRecovery(Sale sale) {
        return recoverer(sale).preview();
    }

    /**
     * Keeps a past sale's rows under another name, so that the ledger can follow a new sale of the old one.
     *
     * @throws SaleConflictException if the ledger lacks the sale, or already has one of the new name
     */
    public void rename(String sale, String newName) {
        StockLimits.checkId("A sale's name", sale);
        StockLimits.checkId("A sale's new name", newName);
        SalesTable.rename(database, sale, newName);
    }

    /**
     * Makes way for a new sale under the name of one that has been purged. The past sale's rows are kept, under its name and
     * the time of the purge. It does nothing unless Redis remembers the purge and has no new sale yet, so it is safe to repeat.
     *
     * @return the past sale's new name, if this call renamed it
     */
    public Optional<String> setAsidePurged(Sale sale) {
        // The row is read first. If Redis has no sale after that, the row is not a later sale's.
        Position past = SalesTable.position(database, sale.name());
        try {
            return sale.purgedAt()
                    .filter(time -> past.precedes(time) && status(sale).state() == LedgerStatus.State.PURGED)
                    .flatMap(time -> SalesTable.setAside(database, past, sale.name(), time));
        } catch (NoSuchSaleException alreadySetAside) {
            return Optional.empty();
        }
    }

    /**
     * As {@link Sale#purgedAt}, but empty if the ledger has later events under that name. Then the purge was of an earlier sale,
     * and does not explain why Redis lacks this one.
     */
    public Optional<Instant> purgedAt(Sale sale) {
        Position position = SalesTable.position(database, sale.name());
        return sale.purgedAt().filter(time -> position.atStart() || position.precedes(time));
    }

    private Recorder recorder(Sale sale) {
        return new Recorder(database, group, RedisSale.of(sale));
    }

    private Comparer comparer(Sale sale) {
        return new Comparer(database, group, RedisSale.of(sale));
    }

    private Recoverer recoverer(Sale sale) {
        return new Recoverer(database, group, RedisSale.of(sale));
    }

    /**
     * {@link Latchkey#sales} checks each name, which costs too much to repeat every second. The unchecked names are not
     * public API, so they are reached through a handle, which needs no sale to exist.
     */
    private static Supplier<Set<String>> saleNames(Latchkey latchkey) {
        return RedisSale.of(latchkey.sale("any")).directory()::recentNames;
    }
}

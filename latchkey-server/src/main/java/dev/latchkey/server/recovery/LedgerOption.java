package dev.latchkey.server.recovery;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import dev.latchkey.Latchkey;
import dev.latchkey.server.cli.Output;
import dev.latchkey.server.cli.RedisOptions;
import dev.latchkey.server.cli.SaleLostException;
import dev.latchkey.server.local.DataFolder;
import dev.latchkey.server.local.DataOption;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleConflictException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import javax.sql.DataSource;
import picocli.CommandLine.Option;

/** The {@code --jdbc} flag, as a mixin. */
public final class LedgerOption {
    @Option(
            names = "--jdbc",
            paramLabel = "URL",
            description = "The ledger's database. Default: LATCHKEY_JDBC_URL, or else the local service's H2.")
    private Optional<String> jdbc = Optional.empty();

    /** Returns the names of the sales that Redis has and the given ones, sorted. */
    public static List<String> salesOfBoth(Latchkey latchkey, List<String> recorded) {
        return Stream.concat(latchkey.sales().stream(), recorded.stream())
                .distinct()
                .sorted()
                .toList();
    }

    /**
     * Refuses a sale that the ledger knows as lost, if there is a ledger. For a sale that Redis has, it only previews a
     * recovery, because reading the status would suspend the sale even if the ledger belongs to another Redis.
     * Unless this is a dry run, it then lets the ledger record a name that is being reused.
     */
    public void prepareForLoading(Sale sale, RedisOptions redis, boolean dryRun, Output output) {
        DataFolder folder = redis.data().folder();
        try (HikariDataSource pool = open(folder).orElse(null)) {
            if (pool == null || !hasTables(pool)) {
                return;
            } else if (knowsAsLost(pool, sale)) {
                throw LossChecks.refusal(sale.name(), describe(folder));
            } else if (RecoveryView.statusOf(sale).isEmpty()) {
                SqlLedger ledger = SqlLedger.on(pool);
                LossChecks.requireNotLost(sale, ledger, describe(folder));
                if (!dryRun) {
                    ledger.setAsidePurged(sale)
                            .ifPresent(name -> output.note("The ledger keeps the purged sale as '" + name + "'."));
                }
            }
        } catch (SaleLostException e) {
            throw mayFollowAnother(redis)
                    ? new SaleLostException(
                            e.getMessage() + "\nIf that ledger is another Redis's, give --jdbc or --no-ledger.")
                    : e;
        } catch (IllegalStateException | DatabaseException e) {
            throw new IllegalStateException(
                    e.getMessage() + "\nNothing was loaded, since the ledger could not say whether Redis has lost this"
                            + " sale. If you are sure that it has not, give --no-ledger.",
                    e);
        }
    }

    /** Writes nothing to Redis. A suspended sale counts as lost. */
    static boolean knowsAsLost(DataSource pool, Sale sale) {
        SqlLedger ledger = SqlLedger.on(pool);
        if (!ledger.sales().contains(sale.name())) {
            return false;
        }
        SqlSchema.migrate(pool); // An earlier release made fewer tables.
        return needsRecovery(ledger, sale);
    }

    static boolean needsRecovery(SqlLedger ledger, Sale sale) {
        try {
            return ledger.previewRecovery(sale).needed();
        } catch (NoSuchSaleException | SaleConflictException nothingRecordedOrEnded) {
            return false;
        }
    }

    /** Returns the ledger's sales, and then migrates it. In that order a wrong database fails, and gets no tables. */
    static List<String> upgrade(DataSource pool) {
        List<String> recorded = SqlLedger.on(pool).sales();
        SqlSchema.migrate(pool);
        return recorded;
    }

    /** A database that no service has started on has no tables yet, and knows no sale. */
    static boolean hasTables(HikariDataSource pool) {
        try (Connection connection = pool.getConnection()) {
            DatabaseMetaData about = connection.getMetaData();
            String table = about.storesUpperCaseIdentifiers() ? "LATCHKEY_SALES" : "latchkey_sales";
            try (ResultSet found = about.getTables(connection.getCatalog(), null, table, null)) {
                return found.next();
            }
        } catch (SQLException e) {
            throw new IllegalStateException("Cannot read the ledger's database. " + e.getMessage(), e);
        }
    }

    /** Returns whether the user named a Redis but no ledger, so that the local ledger may belong to another Redis. */
    boolean mayFollowAnother(RedisOptions redis) {
        return named().isEmpty() && !redis.isLocal();
    }

    /** Refuses the flag, for a command that was given {@code --no-ledger}. */
    public void requireNoFlag() {
        if (jdbc.isPresent()) {
            throw new IllegalArgumentException("--no-ledger and --jdbc contradict each other. Leave one out.");
        }
    }

    /** Returns a ledger's database that has no sales, and lasts until it is closed. */
    HikariDataSource openEmpty() {
        requireNoFlag();
        HikariDataSource pool = connect("jdbc:h2:mem:" + UUID.randomUUID());
        SqlSchema.migrate(pool);
        return pool;
    }

    /** Connects or throws. {@code otherwise} is further advice for the error message, beginning with a space. */
    HikariDataSource require(DataFolder folder, String otherwise) {
        return open(folder)
                .orElseThrow(() -> new IllegalArgumentException("There is no ledger in " + folder.path()
                        + ". Give its folder with --data, or its database with --jdbc." + otherwise));
    }

    /** Connects, unless no database is named and the folder has none. It never creates the local one. */
    Optional<HikariDataSource> open(DataFolder folder) {
        return named().or(() -> folder.hasLedger() ? Optional.of(folder.jdbcUrl()) : Optional.empty())
                .map(LedgerOption::connect);
    }

    String describe(DataFolder folder) {
        return named().isEmpty() ? "the ledger in " + folder.path() : "the ledger";
    }

    private Optional<String> named() {
        return jdbc.or(() -> DataOption.variable("LATCHKEY_JDBC_URL"));
    }

    private static HikariDataSource connect(String url) {
        try {
            DriverManager.getDriver(url);
        } catch (SQLException e) {
            throw new IllegalArgumentException(
                    "The JDBC URL is not one of PostgreSQL, MySQL or H2. Write it as"
                            + " jdbc:postgresql://host/database?user=name&password=secret.",
                    e);
        }
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(url);
        config.setMaximumPoolSize(2);
        config.setMinimumIdle(1);
        try {
            return new HikariDataSource(config);
        } catch (HikariPool.PoolInitializationException e) {
            Throwable refusal = Objects.requireNonNullElse(e.getCause(), e);
            throw new IllegalStateException("Cannot connect to the ledger's database. " + refusal.getMessage(), e);
        }
    }
}

package dev.latchkey.server.recovery;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import dev.latchkey.server.local.DataFolder;
import dev.latchkey.server.local.DataOption;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Optional;
import picocli.CommandLine.Option;

/** The {@code --jdbc} flag, as a mixin. */
final class LedgerOption {
    @Option(
            names = "--jdbc",
            paramLabel = "URL",
            description = "The ledger's database. Default: LATCHKEY_JDBC_URL, or else the local service's H2.")
    private Optional<String> jdbc = Optional.empty();

    boolean isLocal() {
        return named().isEmpty();
    }

    /** Connects, unless no database is named and the folder has none. It never creates the local one. */
    Optional<HikariDataSource> open(DataFolder folder) {
        return named().or(() -> folder.hasLedger() ? Optional.of(folder.jdbcUrl()) : Optional.empty())
                .map(LedgerOption::connect);
    }

    String describe(DataFolder folder) {
        return isLocal() ? "the ledger in " + folder.path() : "the ledger";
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
            throw new IllegalStateException("Cannot connect to the ledger's database. " + e.getMessage(), e);
        }
    }
}

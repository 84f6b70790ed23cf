package dev.latchkey.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import javax.sql.DataSource;

/**
 * Creates the tables of {@link SqlLedger} and {@link SqlFence}. The same SQL files are on the class path for Flyway or
 * Liquibase, under {@code dev/latchkey/sql/h2}, {@code postgresql} and {@code mysql}.
 */
public final class SqlSchema {
    /** Each ends by writing its version into {@code latchkey_schema}, whichever tool runs it. */
    private static final List<String> FILES =
            List.of("V1__latchkey_ledger.sql", "V2__latchkey_fence.sql", "V3__latchkey_recovery.sql");

    /** "latchkey" in ASCII. */
    private static final long POSTGRESQL_LOCK = 0x6c617463686b6579L;

    private static final Object H2_LOCK = new Object();

    private SqlSchema() {}

    /**
     * Runs the files that the database has not had. Safe to call at every start, from several servers at once, and after
     * another tool has run the files, in which case it only reads.
     *
     * @throws DatabaseException if the database fails
     */
    public static void migrate(DataSource database) {
        Objects.requireNonNull(database, "The data source is null.");
        List<Long> applied = versions(database);
        for (int i = 0; i < FILES.size(); i++) {
            String file = FILES.get(i);
            if (!applied.contains(i + 1L)) {
                var unused = Sql.transaction(database, sql -> runAlone(sql, file));
            }
        }
    }

    private static List<Long> versions(DataSource database) {
        try {
            return Sql.transaction(database, sql -> sql.query("SELECT version FROM latchkey_schema", Sql.Row::number));
        } catch (DatabaseException e) {
            if (e.failure() != SqlFailure.NO_TABLE) {
                throw e;
            }
            return List.of();
        }
    }

    /** Only MySQL's {@code IF NOT EXISTS} is safe against a concurrent twin. */
    private static int runAlone(Sql sql, String file) throws SQLException {
        return switch (sql.dialect()) {
            case MYSQL -> run(sql, file);
            case POSTGRESQL -> {
                var unused = sql.number("SELECT 1 FROM pg_advisory_xact_lock(?)", POSTGRESQL_LOCK);
                yield run(sql, file);
            }
            case H2 -> {
                synchronized (H2_LOCK) {
                    yield run(sql, file);
                }
            }
        };
    }

    private static int run(Sql sql, String file) throws SQLException {
        String path = sql.dialect().name().toLowerCase(Locale.ROOT) + "/" + file;
        try (InputStream in = Objects.requireNonNull(SqlSchema.class.getResourceAsStream(path), path)) {
            String script = new String(in.readAllBytes(), UTF_8).replaceAll("(?m)^--.*", "");
            int changed = 0;
            for (String statement : script.split(";", -1)) {
                changed += statement.isBlank() ? 0 : sql.update(statement);
            }
            return changed;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

package dev.latchkey.sql;

import dev.latchkey.internal.ledger.jdbc.Migrations;
import java.util.Objects;
import javax.sql.DataSource;

/**
 * Creates the tables of {@link SqlLedger} and {@link SqlFence}. The same SQL files are on the class path for Flyway or
 * Liquibase, under {@code dev/latchkey/sql/h2}, {@code postgresql} and {@code mysql}.
 */
public final class SqlSchema {
    private SqlSchema() {}

    /**
     * Runs the files that the database has not had. Safe to call at every start, from several servers at once, and after
     * another tool has run the files, in which case it only reads.
     *
     * @throws DatabaseException if the database fails
     */
    public static void migrate(DataSource database) {
        Objects.requireNonNull(database, "The data source is null.");
        Migrations.runMissing(database);
    }
}

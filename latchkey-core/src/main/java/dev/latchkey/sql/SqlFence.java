package dev.latchkey.sql;

import dev.latchkey.internal.input.Require;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.StaleTokenException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;

/** Keeps a holder that has lost its lock from changing your own tables. It needs the tables of {@link SqlSchema}. */
public final class SqlFence {
    private static final int RESOURCE_LENGTH = 256;

    private static final String INSERT = "INSERT INTO latchkey_fences (resource, token) VALUES (?, ?)";
    private static final String RAISE = "token = GREATEST(latchkey_fences.token, ?)";

    private SqlFence() {}

    /**
     * Records the lease's token for the resource, and keeps other holders waiting until the transaction ends. Call it
     * first in the transaction, before reading what the lock guards. One lock guards one resource.
     *
     * @param connection in a transaction, which the caller commits or rolls back
     * @param resource any text of 1 to 256 characters
     * @throws StaleTokenException if the resource has seen a newer token. The transaction is still usable; roll it back
     * @throws IllegalStateException if the connection is in auto-commit mode
     * @throws DatabaseException if the database fails
     */
    public static void check(Connection connection, String resource, Lease lease) {
        Objects.requireNonNull(connection, "The connection is null.");
        Require.text("A fenced resource's name", resource, 1, RESOURCE_LENGTH);
        long token = Objects.requireNonNull(lease, "The lease is null.").token();
        try {
            if (connection.getAutoCommit()) {
                throw new IllegalStateException("The connection is in auto-commit mode, where a fence guards nothing."
                        + " Call setAutoCommit(false), and check the fence in the transaction that does the work.");
            }
            Sql sql = new Sql(connection);
            var unused = raise(sql, resource, token);
            // A plain read could come from the transaction's older snapshot.
            long highest = sql.number("SELECT token FROM latchkey_fences WHERE resource = ? FOR UPDATE", resource);
            if (highest > token) {
                throw new StaleTokenException("Resource '" + resource + "' has seen token " + highest
                        + ", so the lease with token " + token
                        + " is stale. Roll back, acquire the lock again and start over.");
            }
        } catch (SQLException e) {
            throw DatabaseException.of(e);
        }
    }

    /** No statement may fail on PostgreSQL, where that would abort the caller's transaction. */
    private static int raise(Sql sql, String resource, long token) throws SQLException {
        return switch (sql.dialect()) {
            case POSTGRESQL ->
                sql.update(INSERT + " ON CONFLICT (resource) DO UPDATE SET " + RAISE, resource, token, token);
            case MYSQL -> sql.update(INSERT + " ON DUPLICATE KEY UPDATE " + RAISE, resource, token, token);
            case H2 -> raiseOnH2(sql, resource, token);
        };
    }

    /** H2's {@code MERGE} also fails when two insert at once, but a failed statement leaves its transaction intact. */
    private static int raiseOnH2(Sql sql, String resource, long token) throws SQLException {
        String update = "UPDATE latchkey_fences SET " + RAISE + " WHERE resource = ?";
        try {
            return sql.update(update, token, resource) > 0 ? 1 : sql.update(INSERT, resource, token);
        } catch (SQLException e) {
            if (SqlFailure.of(e) != SqlFailure.REFUSAL || sql.update(update, token, resource) == 0) {
                throw e;
            }
            return 1;
        }
    }
}

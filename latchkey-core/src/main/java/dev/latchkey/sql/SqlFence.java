package dev.latchkey.sql;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.ledger.jdbc.Fences;
import dev.latchkey.internal.ledger.jdbc.SqlErrors;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.StaleTokenException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;

/** Keeps a holder that has lost its lock from changing your own tables. It needs the tables of {@link SqlSchema}. */
public final class SqlFence {
    private static final int RESOURCE_LENGTH = 256;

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
            long highest = Fences.raise(connection, resource, token);
            if (highest > token) {
                throw new StaleTokenException("Resource '" + resource + "' has seen token " + highest
                        + ", so the lease with token " + token
                        + " is stale. Roll back, acquire the lock again and start over.");
            }
        } catch (SQLException e) {
            throw SqlErrors.translate(e);
        }
    }
}

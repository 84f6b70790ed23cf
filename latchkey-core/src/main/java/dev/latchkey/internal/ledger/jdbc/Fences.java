package dev.latchkey.internal.ledger.jdbc;

import dev.latchkey.sql.DatabaseException;
import java.sql.Connection;
import java.sql.SQLException;

/** The table {@code latchkey_fences}, which has the highest token that each fenced resource has seen. */
public final class Fences {
    private static final String INSERT = "INSERT INTO latchkey_fences (resource, token) VALUES (?, ?)";
    private static final String RAISE = "token = GREATEST(latchkey_fences.token, ?)";

    private Fences() {}

    /** Records the token unless there is a higher one, locks the resource's row, and returns the highest token. */
    public static long raise(Connection connection, String resource, long token) throws SQLException {
        Sql sql = new Sql(connection);
        var unused = upsert(sql, resource, token);
        // A plain read could come from the transaction's older snapshot.
        return sql.number("SELECT token FROM latchkey_fences WHERE resource = ? FOR UPDATE", resource);
    }

    /** No statement may fail on PostgreSQL, where that would abort the caller's transaction. */
    private static int upsert(Sql sql, String resource, long token) throws SQLException {
        return switch (sql.dialect()) {
            case POSTGRESQL ->
                sql.update(INSERT + " ON CONFLICT (resource) DO UPDATE SET " + RAISE, resource, token, token);
            case MYSQL -> sql.update(INSERT + " ON DUPLICATE KEY UPDATE " + RAISE, resource, token, token);
            case H2 -> upsertOnH2(sql, resource, token);
        };
    }

    /** H2's {@code MERGE} also fails when two insert at once, but a failed statement leaves its transaction intact. */
    private static int upsertOnH2(Sql sql, String resource, long token) throws SQLException {
        String update = "UPDATE latchkey_fences SET " + RAISE + " WHERE resource = ?";
        try {
            return sql.update(update, token, resource) > 0 ? 1 : sql.update(INSERT, resource, token);
        } catch (SQLException e) {
            if (SqlErrors.kindOf(e) != DatabaseException.Kind.REFUSAL || sql.update(update, token, resource) == 0) {
                throw e;
            }
            return 1;
        }
    }
}

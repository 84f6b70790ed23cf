package dev.latchkey.spring.transaction;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The transaction of a connection that Spring has bound to the thread, for JDBC or for JPA. It need not have a manager:
 * with auto-commit off in the pool, any bound connection is in a transaction.
 */
record JdbcTransaction(ConnectionHolder holder) implements OpenTransaction {
    static Set<OpenTransaction> onThread() {
        return TransactionSynchronizationManager.getResourceMap().values().stream()
                .filter(resource -> resource instanceof ConnectionHolder holder
                        && holder.getConnectionHandle() != null
                        && !EndedTransactions.contains(holder))
                .map(resource -> new JdbcTransaction((ConnectionHolder) resource))
                .collect(Collectors.toSet());
    }

    /** Asks the connection, since the level may be the database's default or the pool's. */
    @Override
    public Optional<String> snapshot() {
        holder.requested();
        try {
            Connection connection = holder.getConnection();
            int level = connection.getAutoCommit() ? Connection.TRANSACTION_NONE : connection.getTransactionIsolation();
            // The level comes first: asking for the product makes a lazy proxy take a connection from the pool,
            // which it would keep during the wait for the lock.
            return level <= Connection.TRANSACTION_READ_COMMITTED
                    ? Optional.empty()
                    : IsolationLevels.snapshot(connection.getMetaData().getDatabaseProductName(), level);
        } catch (SQLException e) {
            throw new UncategorizedSQLException("Reading the isolation level before a @Locked method", null, e);
        } finally {
            holder.released();
        }
    }
}

package dev.latchkey.spring;

import dev.latchkey.lock.Lease;
import dev.latchkey.lock.StaleTokenException;
import dev.latchkey.spring.transaction.EndedTransactions;
import dev.latchkey.sql.SqlFence;
import java.sql.Connection;
import java.util.Objects;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** {@link SqlFence} on the connection of the current Spring transaction. */
public final class TransactionalFence {
    private final DataSource database;

    /** Creates a fence for the transactions of a manager that has this data source. */
    public TransactionalFence(DataSource database) {
        Objects.requireNonNull(database, "The data source is null.");
        // Transaction managers look through this kind of proxy, and through no other.
        this.database = database instanceof TransactionAwareDataSourceProxy proxy
                ? Objects.requireNonNullElse(proxy.getTargetDataSource(), database)
                : database;
    }

    /**
     * Records the lease's token for the resource, and keeps other holders waiting until the transaction ends. Call it
     * first in the transaction, before reading what the lock guards.
     *
     * @throws StaleTokenException if the resource has seen a newer token; let it roll the transaction back
     * @throws IllegalStateException if no transaction manager has an open transaction on the data source
     */
    public void check(String resource, Lease lease) {
        requireOwnTransaction();
        Connection connection = DataSourceUtils.getConnection(database);
        try {
            SqlFence.check(connection, resource, lease);
        } finally {
            DataSourceUtils.releaseConnection(connection, database);
        }
    }

    /**
     * A connection that is bound to the thread is not enough, since {@code JdbcTemplate} binds one under any manager's
     * transaction, and marks it as synchronized. The managers for JPA and Hibernate leave theirs unmarked, so an
     * unmarked one is fine. The manager for JDBC marks its own too, so for a marked one we ask such a manager.
     */
    private void requireOwnTransaction() {
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            throw new IllegalStateException("The fence was checked outside a transaction, where it guards nothing."
                    + " Make the method @Transactional, and call it from another bean.");
        }
        if (!(TransactionSynchronizationManager.getResource(database) instanceof ConnectionHolder holder)
                || (holder.isSynchronizedWithTransaction() && !new JdbcManager(database).hasTransaction())) {
            throw new IllegalStateException("The fence was checked in a transaction that is not on the fence's"
                    + " DataSource, so nothing would commit the check. Name that DataSource's manager, as in"
                    + " @Transactional(\"ordersTransactionManager\"), or create a TransactionalFence on the very"
                    + " DataSource that this transaction's manager has. Under JTA, call SqlFence.check on an enlisted"
                    + " connection.");
        }
        if (EndedTransactions.contains(holder) || !TransactionSynchronizationManager.isSynchronizationActive()) {
            throw new IllegalStateException("The fence was checked after its transaction had ended, so nothing would"
                    + " commit the check. Begin another, with @Transactional(propagation = REQUIRES_NEW).");
        }
    }

    /** Exposes the protected methods that tell whether a manager began the transaction of the bound connection. */
    @SuppressWarnings("serial") // It is never serialized.
    private static final class JdbcManager extends DataSourceTransactionManager {
        JdbcManager(DataSource database) {
            super(database);
        }

        boolean hasTransaction() {
            return isExistingTransaction(doGetTransaction());
        }
    }
}

package dev.latchkey.spring;

import dev.latchkey.lock.Lease;
import dev.latchkey.lock.StaleTokenException;
import dev.latchkey.sql.SqlFence;
import java.sql.Connection;
import java.util.Objects;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** {@link SqlFence} on the connection of the current Spring transaction. */
public final class TransactionalFence {
    private final DataSource database;

    /** Creates a fence for transactions on this data source. */
    public TransactionalFence(DataSource database) {
        this.database = Objects.requireNonNull(database, "The data source is null.");
    }

    /**
     * Records the lease's token for the resource, and keeps other holders waiting until the transaction ends. Call it
     * first in the transaction, before reading what the lock guards.
     *
     * @throws StaleTokenException if the resource has seen a newer token; let it roll the transaction back
     * @throws IllegalStateException if no transaction is active on the data source
     */
    public void check(String resource, Lease lease) {
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            throw new IllegalStateException("The fence was checked outside a transaction, where it guards nothing."
                    + " Make the method @Transactional, and call it from another bean.");
        }
        Connection connection = DataSourceUtils.getConnection(database);
        try {
            SqlFence.check(connection, resource, lease);
        } finally {
            DataSourceUtils.releaseConnection(connection, database);
        }
    }
}

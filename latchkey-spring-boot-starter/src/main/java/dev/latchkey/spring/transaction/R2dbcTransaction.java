package dev.latchkey.spring.transaction;

import io.r2dbc.spi.Connection;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.r2dbc.connection.ConnectionHolder;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.TransactionContext;

/** The transaction of an R2DBC connection in the subscriber's context. */
record R2dbcTransaction(ConnectionHolder holder) implements OpenTransaction {
    static Set<OpenTransaction> in(TransactionContext context) {
        return context.getResources().values().stream()
                .filter(ConnectionHolder.class::isInstance)
                .map(resource -> new R2dbcTransaction((ConnectionHolder) resource))
                .collect(Collectors.toSet());
    }

    /** Does not block: a driver keeps track of its level, and learns the database's default when it connects. */
    @Override
    public Optional<String> snapshot() {
        Connection connection;
        try {
            connection = holder.getConnection();
        } catch (IllegalStateException released) { // A holder has no public way to ask whether it is empty.
            return Optional.empty();
        }
        if (connection.isAutoCommit()) {
            return Optional.empty();
        }
        String product = connection.getMetadata().getDatabaseProductName();
        return switch (connection.getTransactionIsolationLevel().asSql().toUpperCase(Locale.ROOT)) {
            case "READ UNCOMMITTED", "READ COMMITTED" -> Optional.empty();
            case "REPEATABLE READ" ->
                IsolationLevels.snapshot(product, TransactionDefinition.ISOLATION_REPEATABLE_READ);
            case "SERIALIZABLE" -> IsolationLevels.snapshot(product, TransactionDefinition.ISOLATION_SERIALIZABLE);
            default -> IsolationLevels.snapshot(product, Integer.MAX_VALUE);
        };
    }
}

package dev.latchkey.spring.transaction;

import java.sql.Connection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Knows at which isolation levels each database reads from a snapshot. */
final class IsolationLevels {
    /** The databases that use no snapshot at REPEATABLE READ or above: a read locks the newest rows. */
    private static final List<String> LOCKING = List.of("Microsoft SQL Server", "DB2", "Apache Derby");

    /** Those that lock only at SERIALIZABLE. PostgreSQL is not one: it still reads from a snapshot at that level. */
    private static final List<String> LOCKING_IF_SERIALIZABLE = List.of("MySQL", "MariaDB");

    private IsolationLevels() {}

    /**
     * Names the database and the level, if that level reads from a snapshot.
     *
     * @param level one above READ COMMITTED, as JDBC numbers it. Any other number is a driver's own for SNAPSHOT
     */
    static Optional<String> snapshot(String product, int level) {
        boolean serializable = level == Connection.TRANSACTION_SERIALIZABLE;
        if (!serializable && level != Connection.TRANSACTION_REPEATABLE_READ) {
            return Optional.of(product + " at SNAPSHOT");
        }
        Stream<String> locking =
                serializable ? Stream.concat(LOCKING.stream(), LOCKING_IF_SERIALIZABLE.stream()) : LOCKING.stream();
        return locking.anyMatch(product::startsWith)
                ? Optional.empty()
                : Optional.of(product + (serializable ? " at SERIALIZABLE" : " at REPEATABLE READ"));
    }
}

package dev.latchkey.spring;

import java.sql.Connection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A database transaction around a call of a {@link Locked} method. Two are equal if they are the same transaction. */
interface OpenTransaction {
    /** The databases whose reads lock the newest rows at REPEATABLE READ. */
    List<String> LOCKING = List.of("Microsoft SQL Server", "DB2", "Apache Derby");

    /** Those that do so only at SERIALIZABLE. PostgreSQL's guards a snapshot only against others at that level. */
    List<String> LOCKING_IF_SERIALIZABLE = List.of("MySQL", "MariaDB");

    /** Names the database and the isolation level, if the transaction keeps reading from one snapshot. */
    Optional<String> snapshot();

    /** Takes a level above READ COMMITTED, as JDBC numbers it. Drivers have numbers of their own for SNAPSHOT. */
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

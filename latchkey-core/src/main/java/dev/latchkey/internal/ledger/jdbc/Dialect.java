package dev.latchkey.internal.ledger.jdbc;

import java.sql.Connection;
import java.sql.SQLException;

/** The supported databases. */
public enum Dialect {
    H2,
    POSTGRESQL,
    MYSQL;

    static Dialect of(Connection connection) throws SQLException {
        String product = connection.getMetaData().getDatabaseProductName();
        return switch (product) {
            case "H2" -> H2;
            case "PostgreSQL" -> POSTGRESQL;
            case "MySQL" -> MYSQL;
            default ->
                throw new IllegalArgumentException(
                        "Latchkey works with H2, PostgreSQL and MySQL, but this database is " + product + ".");
        };
    }
}

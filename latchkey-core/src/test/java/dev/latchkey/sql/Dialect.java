package dev.latchkey.sql;

/** The databases that the tests run on. */
enum Dialect {
    H2,
    POSTGRESQL,
    MYSQL
}

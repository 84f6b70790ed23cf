package dev.latchkey.sql;

import org.junit.jupiter.api.Tag;

@Tag("full")
class PostgresqlTest extends SqlContract {
    @Override
    Dialect database() {
        return Dialect.POSTGRESQL;
    }
}

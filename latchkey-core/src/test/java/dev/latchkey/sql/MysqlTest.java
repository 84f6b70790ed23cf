package dev.latchkey.sql;

import org.junit.jupiter.api.Tag;

@Tag("full")
class MysqlTest extends SqlContract {
    @Override
    Dialect database() {
        return Dialect.MYSQL;
    }
}

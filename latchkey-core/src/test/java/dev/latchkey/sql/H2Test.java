package dev.latchkey.sql;

class H2Test extends SqlContract {
    @Override
    Dialect database() {
        return Dialect.H2;
    }
}

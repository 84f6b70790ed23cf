package dev.latchkey.internal.ledger.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Statements on one connection, with values converted on their way in and out.
 *
 * <p>PostgreSQL cannot store NUL. So on every database it is written as U+2400 followed by a zero, and U+2400 itself
 * is doubled. All other text is stored as it is.
 */
public final class Sql {
    /** So many rows of the longest ids fit into a {@code max_allowed_packet} of 4 MB. */
    private static final int ROWS_AT_ONCE = 500;

    private final Connection connection;
    private final Dialect dialect;

    /** Stands for a text column's value that no id can have: U+2400, "#" and the number. */
    public record NumberedKey(long number) {}

    public interface Work<T> {
        T run(Sql sql) throws SQLException;
    }

    public interface Reader<T> {
        T read(Row row) throws SQLException;
    }

    public Sql(Connection connection) throws SQLException {
        this.connection = connection;
        this.dialect = Dialect.of(connection);
    }

    /** Commits the work, or rolls it back if it throws. The connection goes back as it came. */
    public static <T> T transaction(DataSource database, Work<T> work) {
        try (Connection connection = database.getConnection()) {
            boolean autoCommit = connection.getAutoCommit();
            connection.setAutoCommit(false);
            T result;
            try {
                result = work.run(new Sql(connection));
                connection.commit();
            } catch (Throwable e) {
                try {
                    connection.rollback();
                    connection.setAutoCommit(autoCommit);
                } catch (SQLException alsoFailed) {
                    e.addSuppressed(alsoFailed);
                }
                throw e;
            }
            connection.setAutoCommit(autoCommit);
            return result;
        } catch (SQLException e) {
            throw SqlErrors.translate(e);
        }
    }

    public Dialect dialect() {
        return dialect;
    }

    public void rollBack() throws SQLException {
        connection.rollback();
    }

    /** An empty {@link Optional} is written as NULL, and a collection fills one placeholder for each item. */
    public int update(String statement, Object... values) throws SQLException {
        try (PreparedStatement prepared = connection.prepareStatement(statement)) {
            bind(prepared, Arrays.asList(values), 1);
            return prepared.executeUpdate();
        }
    }

    /** Runs the statement for all rows in one batch. Returns false if it found nothing to change for one of them. */
    public boolean batch(String statement, List<List<Object>> rows) throws SQLException {
        if (rows.isEmpty()) {
            return true;
        }
        try (PreparedStatement prepared = connection.prepareStatement(statement)) {
            for (List<Object> row : rows) {
                bind(prepared, row, 1);
                prepared.addBatch();
            }
            return Arrays.stream(prepared.executeBatch()).noneMatch(count -> count == 0);
        }
    }

    /**
     * Inserts rows in their order. A batch would have a server run a statement for each row, which costs more than the row.
     *
     * @param rows a value for each column, with an integer for {@code INT} and a long for {@code BIGINT}
     */
    public void insert(String table, String columns, List<List<Object>> rows) throws SQLException {
        if (rows.isEmpty()) {
            return;
        }
        String start = "INSERT INTO " + table + " (" + columns + ") VALUES ";
        String row = "(" + String.join(", ", Collections.nCopies(rows.get(0).size(), "?")) + ")";
        if (dialect == Dialect.H2) {
            batch(start + row, rows);
        } else if (!mayCopy(table, rows.size()) || !Copy.tryRows(connection, table, columns, rows)) {
            for (int from = 0; from < rows.size(); from += ROWS_AT_ONCE) {
                List<List<Object>> part = rows.subList(from, Math.min(rows.size(), from + ROWS_AT_ONCE));
                update(start + String.join(", ", Collections.nCopies(part.size(), row)), part);
            }
        }
    }

    private boolean mayCopy(String table, int rows) throws SQLException {
        return dialect == Dialect.POSTGRESQL
                && rows >= Copy.FEWEST_ROWS
                && query(Copy.SUITS_TABLE, Row::flag, table).get(0);
    }

    public <T> List<T> query(String statement, Reader<T> reader, Object... values) throws SQLException {
        try (PreparedStatement prepared = connection.prepareStatement(statement)) {
            bind(prepared, Arrays.asList(values), 1);
            try (ResultSet results = prepared.executeQuery()) {
                List<T> read = new ArrayList<>();
                while (results.next()) {
                    read.add(reader.read(new Row(results, dialect)));
                }
                return read;
            }
        }
    }

    /** Runs a query whose result is one number. */
    public long number(String statement, Object... values) throws SQLException {
        return query(statement, Row::number, values).get(0);
    }

    /** Returns the index of the next placeholder. */
    private int bind(PreparedStatement prepared, Collection<?> values, int firstIndex) throws SQLException {
        int index = firstIndex;
        for (Object value : values) {
            if (value instanceof Collection<?> items) {
                index = bind(prepared, items, index);
            } else {
                prepared.setObject(index++, stored(value));
            }
        }
        return index;
    }

    private @Nullable Object stored(Object value) {
        if (value instanceof String text) {
            return StoredText.of(text);
        } else if (value instanceof NumberedKey key) {
            return StoredText.numbered(key.number());
        } else if (value instanceof Optional<?> optional) {
            return optional.isPresent() ? stored(optional.get()) : null;
        } else if (value instanceof Instant time) {
            OffsetDateTime utc = time.atOffset(ZoneOffset.UTC);
            return dialect == Dialect.MYSQL ? utc.toLocalDateTime() : utc;
        }
        return value instanceof Enum<?> constant ? constant.name() : value;
    }

    /** One row of a result, read from left to right. */
    public static final class Row {
        private final ResultSet results;
        private final Dialect dialect;
        private int column;

        private Row(ResultSet results, Dialect dialect) {
            this.results = results;
            this.dialect = dialect;
        }

        public long number() throws SQLException {
            return results.getLong(++column);
        }

        public Optional<Long> optionalNumber() throws SQLException {
            long number = number();
            return results.wasNull() ? Optional.empty() : Optional.of(number);
        }

        public boolean flag() throws SQLException {
            return results.getBoolean(++column);
        }

        public String text() throws SQLException {
            return optionalText().orElseThrow();
        }

        public Optional<String> optionalText() throws SQLException {
            return Optional.ofNullable(results.getString(++column)).map(StoredText::read);
        }

        public Optional<Instant> optionalTime() throws SQLException {
            return dialect == Dialect.MYSQL
                    ? Optional.ofNullable(results.getObject(++column, LocalDateTime.class))
                            .map(time -> time.toInstant(ZoneOffset.UTC))
                    : Optional.ofNullable(results.getObject(++column, OffsetDateTime.class))
                            .map(OffsetDateTime::toInstant);
        }
    }
}

package dev.latchkey.lab.bench.ledger;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.Secrets;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.server.local.DataFolder;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.UUID;
import java.util.function.Consumer;

/** A ledger's tables for one sale alone. They are checked as a shop's reports would read them, without the library. */
final class Tables implements AutoCloseable {
    private final HikariDataSource pool = new HikariDataSource();
    private final Consumer<Tables> removal;
    private long checkedSeq;
    private long checkedOrders;

    private Tables(Consumer<Tables> removal) {
        this.removal = removal;
        pool.setMinimumIdle(1);
    }

    /** Makes them in a schema of their own, which {@link #close} drops. */
    static Tables onPostgresql(String url) {
        String schema = "latchkey_bench_" + UUID.randomUUID().toString().replace("-", "");
        Tables tables = new Tables(closing -> closing.execute("DROP SCHEMA " + schema + " CASCADE"));
        tables.pool.setJdbcUrl(url);
        tables.pool.setSchema(schema);
        tables.execute("CREATE SCHEMA " + schema);
        SqlSchema.migrate(tables.pool);
        return tables;
    }

    /** Makes them as {@code serve} does in this data folder. {@link #close} deletes the folder. */
    static Tables onH2(TemporaryFolder folder) {
        Tables tables = new Tables(closing -> {
            closing.pool.close();
            folder.close();
        });
        tables.pool.setJdbcUrl(new DataFolder(folder.path()).create().jdbcUrl());
        SqlSchema.migrate(tables.pool);
        return tables;
    }

    SqlLedger ledger() {
        return SqlLedger.on(pool);
    }

    /** Returns the units sold, of which each order has one. */
    long recorded() {
        return number("SELECT COALESCE(SUM(sold), 0) FROM latchkey_levels");
    }

    /**
     * Fails the benchmark unless each recorded unit has one order with one line, and no event was refused. It counts only the
     * rows since the last check. No follower may be running.
     */
    void check() {
        long lastSeq = number("SELECT revision FROM latchkey_sales");
        checkedOrders += number("SELECT COUNT(*) FROM latchkey_orders WHERE sale_id = 1 AND seq > " + checkedSeq);
        checkedSeq = lastSeq;
        BenchmarkFailure.expect("rows of orders", recorded(), checkedOrders);
        BenchmarkFailure.expect("refused events", 0, number("SELECT COUNT(*) FROM latchkey_refused_events"));
    }

    /** As {@link #check}, and counts the lines too, which takes a scan. */
    void checkWithLines() {
        check();
        BenchmarkFailure.expect("rows of lines", checkedOrders, number("SELECT COUNT(*) FROM latchkey_order_lines"));
    }

    private long number(String query) {
        try (Connection connection = pool.getConnection();
                PreparedStatement statement = connection.prepareStatement(query);
                ResultSet result = statement.executeQuery()) {
            return result.next() ? result.getLong(1) : 0;
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    private void execute(String text) {
        try (Connection connection = pool.getConnection();
                PreparedStatement statement = connection.prepareStatement(text)) {
            statement.execute();
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    private static BenchmarkFailure failure(SQLException e) {
        return new BenchmarkFailure("the database says: " + Secrets.hide(String.valueOf(e.getMessage())));
    }

    @Override
    public void close() {
        try (pool) {
            removal.accept(this);
        }
    }
}

package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.check.Audit;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.StockLevel;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.h2.jdbcx.JdbcConnectionPool;

/** The ledger's database: H2, in memory. The audit reads its tables as a shop's reports would, without the library. */
final class Books implements AutoCloseable {
    private static final String LEVELS = "SELECT sku, total, available, held, sold FROM latchkey_levels";
    private static final String ORDERS = """
            SELECT o.order_id, o.state, l.sku, l.quantity FROM latchkey_orders o
            LEFT JOIN latchkey_order_lines l ON l.sale_id = o.sale_id AND l.order_id = o.order_id
            ORDER BY o.order_id, l.line_no""";

    private final JdbcConnectionPool database = JdbcConnectionPool.create("jdbc:h2:mem:" + UUID.randomUUID(), "", "");

    SqlLedger openLedger() {
        SqlSchema.migrate(database);
        return SqlLedger.on(database);
    }

    Audit.Ledger read() {
        try (Connection connection = database.getConnection();
                Statement statement = connection.createStatement()) {
            return new Audit.Ledger(levels(statement), orders(statement));
        } catch (SQLException e) {
            throw new IllegalStateException("Cannot read the ledger's tables: " + e.getMessage(), e);
        }
    }

    private static List<StockLevel> levels(Statement statement) throws SQLException {
        List<StockLevel> levels = new ArrayList<>();
        try (ResultSet row = statement.executeQuery(LEVELS)) {
            while (row.next()) {
                levels.add(new StockLevel(
                        row.getString("sku"),
                        row.getLong("total"),
                        row.getLong("available"),
                        row.getLong("held"),
                        row.getLong("sold")));
            }
        }
        return levels;
    }

    private static List<Audit.Entry> orders(Statement statement) throws SQLException {
        Map<String, Audit.Entry> orders = new LinkedHashMap<>();
        try (ResultSet row = statement.executeQuery(ORDERS)) {
            while (row.next()) {
                OrderState state = OrderState.valueOf(row.getString("state"));
                Audit.Entry order = orders.computeIfAbsent(
                        row.getString("order_id"), id -> new Audit.Entry(id, state, new ArrayList<>()));
                if (row.getString("sku") != null) {
                    order.lines().add(new OrderLine(row.getString("sku"), row.getLong("quantity")));
                }
            }
        }
        return List.copyOf(orders.values());
    }

    /** The database goes with its last connection. */
    @Override
    public void close() {
        database.dispose();
    }
}

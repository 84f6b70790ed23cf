package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.checker.Audit;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.StockLevel;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.h2.jdbcx.JdbcConnectionPool;

/** The ledger's database: H2, in memory. The audit reads its tables as a shop's reports would, without the library. */
final class LedgerDatabase implements AutoCloseable {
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
        List<StockLevel> levels = new ArrayList<>();
        Map<String, Audit.Entry> orders = new LinkedHashMap<>();
        try (Connection connection = database.getConnection();
                ResultSet level = connection.createStatement().executeQuery(LEVELS);
                ResultSet line = connection.createStatement().executeQuery(ORDERS)) {
            while (level.next()) {
                levels.add(new StockLevel(
                        level.getString(1), level.getLong(2), level.getLong(3), level.getLong(4), level.getLong(5)));
            }
            while (line.next()) {
                OrderState state = OrderState.valueOf(line.getString("state"));
                Audit.Entry order = orders.computeIfAbsent(
                        line.getString("order_id"), id -> new Audit.Entry(id, state, new ArrayList<>()));
                if (line.getString("sku") != null) {
                    order.lines().add(new OrderLine(line.getString("sku"), line.getLong("quantity")));
                }
            }
        } catch (SQLException e) {
            throw new IllegalStateException("Cannot read the ledger's tables: " + e.getMessage(), e);
        }
        return new Audit.Ledger(levels, List.copyOf(orders.values()));
    }

    /** The database goes with its last connection. */
    @Override
    public void close() {
        database.dispose();
    }
}

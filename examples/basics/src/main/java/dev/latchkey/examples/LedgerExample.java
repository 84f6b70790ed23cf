package dev.latchkey.examples;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.sql.DisplacedOrder;
import dev.latchkey.sql.Recovery;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.Subscription;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcConnectionPool;

/** Follows an order from its reservation through payment to its SQL row, and brings it back after Redis has lost it. */
public final class LedgerExample {
    private LedgerExample() {}

    public static void main(String[] arguments) throws SQLException {
        JdbcConnectionPool database = JdbcConnectionPool.create("jdbc:h2:mem:shop", "", "");
        try (LocalRedis redis = LocalRedis.start();
                Latchkey latchkey = Latchkey.connect(redis.url())) {
            StockExample.setUp(latchkey);
            Sale sale = latchkey.sale("winter-drop");
            Payments payments = new Payments();

            SqlSchema.migrate(database);
            SqlLedger ledger = SqlLedger.on(database);
            try (Subscription following = ledger.follow(sale)) {
                StockExample.checkOut(sale, StockExample.ORDER, payments);
                ledger.catchUp(sale); // Only to read the row at once.
                printOrders(database);
            }

            redis.call("FLUSHALL");
            System.out.println("The ledger reports " + ledger.status(sale).state());

            recover(ledger, sale, payments);
            System.out.println(
                    "Recovered: " + sale.info().status() + ", " + sale.info().available() + " available");
        } finally {
            database.dispose();
        }
    }

    /** A second run refunds nobody again, and leaves alone a sale that an operator has paused or ended. */
    static void recover(SqlLedger ledger, Sale sale, Payments payments) {
        Recovery recovery = ledger.recover(sale);
        if (recovery.needed() && recovery.wasOpen() && recovery.missingEvents() == 0) {
            sale.resume(); // First, because a second run repeats only the refunds.
        }
        for (DisplacedOrder each : recovery.displaced()) {
            if (each.cause() == DisplacedOrder.Cause.OVERSOLD) {
                payments.refundOnce(each.order().id());
            } else { // The sale keeps another order of this id, whose payment must stay.
                System.out.println("Look up the payment by its buyer: " + each.order());
            }
        }
    }

    private static void printOrders(DataSource database) throws SQLException {
        String query = """
                SELECT o.order_id, o.state, l.quantity, l.sku
                FROM latchkey_sales s
                JOIN latchkey_orders o ON o.sale_id = s.sale_id
                JOIN latchkey_order_lines l ON l.sale_id = o.sale_id AND l.order_id = o.order_id
                WHERE s.name = 'winter-drop'
                """;
        try (Connection connection = database.getConnection();
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(query)) {
            while (row.next()) {
                System.out.printf(
                        "In SQL: %s is %s, %s x %s%n",
                        row.getString(1), row.getString(2), row.getString(3), row.getString(4));
            }
        }
    }
}

package dev.latchkey.stock;

import static dev.latchkey.stock.OrderState.EXPIRED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.localredis.ChildProcess;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import dev.latchkey.testing.SingleServer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Three JVMs trade through a network that loses replies, and one of them is killed. */
@Isolated("Three JVMs that start at once need the processors.")
class SeveralServersTest extends StockFixture {
    private static final List<String> QUICK_START = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx64m");
    private static final Duration START_PATIENCE = PATIENCE.multipliedBy(4);

    private final FaultProxy network =
            closeLater(FaultProxy.to(primaries().get(0).port()));

    /** What the customers were told, by order id. */
    private final Map<String, String> told = new ConcurrentHashMap<>();

    SeveralServersTest() {
        super(SingleServer.start());
    }

    @Test
    void buyersLevelsStreamAndLedgerAgree() throws Exception {
        sale.adjust("boots", BOOT, 1_000_000);
        Set<SaleEvent> consumed = ConcurrentHashMap.newKeySet();
        closeLater(sale.consume("mail", consumed::add));
        JdbcDataSource database = new JdbcDataSource();
        database.setURL("jdbc:h2:mem:several-servers");
        Connection keepsItAlive = closeLater(database.getConnection());
        SqlSchema.migrate(database);
        SqlLedger ledger = SqlLedger.on(database);
        closeLater(ledger.follow(sale));
        ChildProcess doomed = startBuyer("doomed");
        List<ChildProcess> survivors = List.of(startBuyer("east"), startBuyer("west"));
        for (ChildProcess buyer : List.of(doomed, survivors.get(0), survivors.get(1))) {
            buyer.awaitLine(RemoteBuyer.SETTLED, START_PATIENCE);
        }

        loseRepliesOf("doomed", "east", "west");
        doomed.send("hold");
        doomed.awaitLine(RemoteBuyer.HOLDING, PATIENCE);
        doomed.kill();
        loseRepliesOf("east", "west");
        for (ChildProcess buyer : survivors) {
            buyer.send("stop");
            buyer.awaitLine(RemoteBuyer.DONE, PATIENCE);
        }
        eventually(() -> assertThat(sale.info().held()).isZero());

        Map<String, OrderState> states = states();
        assertThat(told).containsValues("SOLD", "CANCELLED", "REFUNDED", RemoteBuyer.REFUSED);
        told.forEach((id, state) -> assertThat(Objects.toString(states.get(id), RemoteBuyer.REFUSED))
                .as(id)
                .isEqualTo(state));
        assertThat(states).containsEntry("doomed-abandoned", EXPIRED);
        assertThat(states.keySet())
                .filteredOn(id -> !told.containsKey(id))
                .allMatch(id -> id.startsWith("doomed-"))
                .hasSizeLessThanOrEqualTo(RemoteBuyer.THREADS + 1);
        assertBooksAgree();
        Set<SaleEvent> events = Set.copyOf(events());
        eventually(() -> assertThat(consumed).isEqualTo(events));
        ledger.catchUp(sale);
        assertThat(ledger.compare(sale).differences()).isEmpty();
        assertThat(ledger.refused(sale, 1)).isEmpty();
        assertThat(statesInSql(keepsItAlive)).isEqualTo(states);
    }

    private static Map<String, OrderState> statesInSql(Connection connection) throws SQLException {
        Map<String, OrderState> states = new HashMap<>();
        try (Statement query = connection.createStatement();
                ResultSet rows = query.executeQuery("SELECT order_id, state FROM latchkey_orders")) {
            while (rows.next()) {
                states.put(rows.getString(1), OrderState.valueOf(rows.getString(2)));
            }
        }
        return states;
    }

    private ChildProcess startBuyer(String server) {
        return closeLater(ChildProcess.start(
                ChildProcess.javaCommand(QUICK_START, RemoteBuyer.class, network.url(), name, server), line -> {
                    if (line.startsWith(RemoteBuyer.SETTLED)) {
                        String[] words = line.split(" ", -1);
                        told.put(words[1], words[2]);
                    }
                }));
    }

    /** Restocks hats meanwhile, so that they sell out again and again. */
    private void loseRepliesOf(String... servers) throws InterruptedException {
        for (int round = 0; round < 5; round++) {
            for (String server : servers) {
                int settled = told.size();
                sale.adjust("hats " + settled, HAT, 1);
                network.dropReply(server + "-").awaitAnswered(PATIENCE);
                eventually(() -> assertThat(told.size()).isGreaterThan(settled + 20));
            }
        }
    }
}

package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.Latchkey;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.StoredSale;
import dev.latchkey.testing.SingleServerFixture;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A test with a Redis and a database of its own, and a sale of 10 boots and 10 hats. */
abstract class SqlFixture extends SingleServerFixture {
    static final Duration HOUR = Duration.ofHours(1);

    final Dialect dialect;
    final TestDatabase database;
    final SqlLedger ledger;
    final Latchkey client;
    final Sale sale;
    final StoredSale stored = new StoredSale(redis, name);

    SqlFixture(Dialect dialect) {
        this.dialect = dialect;
        database = closeLater(new TestDatabase(dialect));
        ledger = database.newLedger();
        client = connect(redis.url());
        sale = createSale(name);
    }

    final Sale createSale(String saleName) {
        Sale created = client.createSale(saleName, SaleRules.none());
        created.load(Map.of("boot", 10L, "hat", 10L));
        return created;
    }

    static Order boots(String id, long quantity) {
        return Order.of(id, "ann", "boot", quantity);
    }

    final void buy(String id) {
        assertThat(sale.buy(boots(id, 1)).accepted()).isTrue();
    }

    /** Sells this many socks, one to an order. */
    final void sellSocks(String idPrefix, int count) {
        sale.load(Map.of("sock", 1_000_000L));
        assertThat(IntStream.range(0, count)
                        .mapToObj(i -> sale.buyAsync(Order.of(idPrefix + i, "bob", "sock", 1)))
                        .toList())
                .allMatch(outcome -> outcome.join().accepted());
    }

    /** Leaves an order in every state, a cart, an early cancel and an adjustment. */
    final void tradeInEveryWay() {
        tradeInEveryWay(sale);
    }

    static void tradeInEveryWay(Sale sale) {
        sale.buy(Order.of("cart", "bob", List.of(new OrderLine("hat", 2), new OrderLine("boot", 1))));
        sale.reserve(boots("held", 2), HOUR);
        sale.reserve(boots("confirmed", 1), HOUR);
        sale.confirm("confirmed");
        sale.reserve(boots("cancelled", 1), HOUR);
        sale.cancel("cancelled");
        sale.buy(boots("refunded", 1));
        sale.refund("refunded");
        sale.reserve(boots("expired", 1), Duration.ofMillis(1));
        eventually(() -> assertThat(sale.order("expired").orElseThrow().state()).isEqualTo(OrderState.EXPIRED));
        sale.cancel("early");
        sale.adjust("delivery", "hat", 5);
    }

    final List<String> orderIds() throws SQLException {
        return database.rows("SELECT order_id FROM latchkey_orders ORDER BY seq");
    }

    final List<OrderRecord> unrecorded() {
        List<OrderRecord> orders = new ArrayList<>();
        ledger.forEachUnrecorded(sale, orders::add);
        return orders;
    }

    final void awaitCaughtUp() {
        eventually(() ->
                assertThat(ledger.status(sale).applied()).isEqualTo(sale.info().events()));
    }

    /** Checks, without applying anything, that the tables hold what Redis holds. */
    final void assertAllRecorded() throws SQLException {
        SaleInfo info = sale.info();
        assertThat(ledger.status(sale))
                .extracting(LedgerStatus::state, LedgerStatus::applied, LedgerStatus::lag, LedgerStatus::refused)
                .containsExactly(LedgerStatus.State.OK, info.events(), 0L, 0L);
        assertThat(database.rows("SELECT SUM(total), SUM(held), SUM(sold) FROM latchkey_levels"))
                .containsExactly(info.total() + "|" + info.held() + "|" + info.sold());
        assertThat(orderIds()).hasSize((int) info.orders());
        assertThat(unrecorded()).isEmpty();
    }

    final void assertStopped(LedgerStatus.State state) {
        assertThatThrownBy(() -> ledger.catchUp(sale))
                .isInstanceOfSatisfying(
                        LedgerStoppedException.class, e -> assertThat(e.state()).isEqualTo(state));
        assertThat(ledger.status(sale).state()).isEqualTo(state);
        assertThat(ledger.status(sale).stoppedReason().orElseThrow()).contains(name);
    }

    /** The sale as a client sees it that knows nothing of its past. */
    final Sale newcomersView() {
        return connect(redis.url()).sale(name);
    }

    final HikariDataSource pool(String url) {
        HikariDataSource pool = closeLater(new HikariDataSource());
        pool.setJdbcUrl(url);
        pool.setMinimumIdle(0);
        return pool;
    }

    /** Locks the level of boots, so that a batch which sells one stalls at its last statement. */
    final Connection lockBoots() throws SQLException {
        Connection blocker = closeLater(database.begin());
        TestDatabase.execute(blocker, "UPDATE latchkey_levels SET sold = sold WHERE sku = 'boot' AND sale_id = 1");
        return blocker;
    }
}

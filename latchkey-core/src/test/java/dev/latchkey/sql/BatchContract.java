package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.latchkey.internal.ledger.jdbc.Sql;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.testing.Background;
import java.sql.Connection;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Large batches, which take other statements than small ones, backlogs that are read ahead, and followers that compete. */
abstract class BatchContract extends SqlFixture {
    BatchContract(Dialect dialect) {
        super(dialect);
    }

    @Test
    void aLargeBatchKeepsEveryIdTimeAndNull() throws Exception {
        List<String> odd = List.of("'", "\u24000", "靴😀 ", "\t\n\\N", "\\.", "\u2400".repeat(250));
        List<OrderLine> cart = odd.stream().map(sku -> new OrderLine(sku, 2)).toList();
        odd.forEach(sku -> sale.load(Map.of(sku, 1_000L)));
        for (int i = 0; i < 120; i++) {
            String id = i + odd.get(i % odd.size());
            switch (i / 40) {
                case 0 -> sale.buy(Order.of(id, id, cart));
                case 1 -> sale.reserve(Order.of(id, id, cart), HOUR);
                default -> sale.cancel(id);
            }
        }

        ledger.catchUp(sale);

        assertAllRecorded();
        assertThat(database.rows("SELECT COUNT(buyer), COUNT(expires_at) FROM latchkey_orders"))
                .containsExactly("80|40");
        List<Instant> times = Sql.transaction(
                database.source(),
                sql -> sql.query(
                        "SELECT created_at FROM latchkey_orders WHERE updated_at = created_at ORDER BY seq",
                        row -> row.optionalTime().orElseThrow()));
        assertThat(sale.events(Page.FIRST, 200).items().stream().map(SaleEvent::time))
                .endsWith(times.toArray(Instant[]::new));
        assertThat(times).hasSize(120);
    }

    @Test
    void oneRefusedOrderOfALargeBatchLeavesTheRestWhole() throws Exception {
        database.execute("ALTER TABLE latchkey_orders ADD CONSTRAINT unlucky CHECK (order_id <> 's13')");
        sellSocks("s", 1_200);

        ledger.catchUp(sale);

        assertThat(ledger.refused(sale, 10))
                .singleElement()
                .satisfies(refused -> assertThat(refused.reason()).containsIgnoringCase("unlucky"));
        assertThat(orderIds()).hasSize(1_199).doesNotContain("s13");
        assertThat(database.rows("SELECT SUM(quantity) FROM latchkey_order_lines"))
                .containsExactly("1199");
    }

    /** An amendment's event has both carts, which is more than a page's bytes. */
    @Test
    void theLedgerGoesOnAfterTheLargestEvent() throws Exception {
        List<OrderLine> cart = IntStream.range(100, 200)
                .mapToObj(i -> new OrderLine(i + "靴".repeat(253), 1))
                .toList();
        cart.forEach(line -> sale.load(Map.of(line.sku(), 10L)));
        sale.reserve(Order.of("large", "ann", cart), HOUR);
        assertThat(sale.amend("large", 1, cart.subList(1, 100)).accepted()).isTrue();
        buy("next");

        ledger.catchUp(sale);

        assertAllRecorded();
    }

    @Test
    void aBatchOfChangesIsSmallerThanOneOfNewOrders() throws Exception {
        assumeTrue(dialect == Dialect.POSTGRESQL, "Only its rows show their transaction.");
        sale.load(Map.of("sock", 10_000L));
        List<String> ids = IntStream.range(0, 10_000).mapToObj(i -> "s" + i).toList();
        ids.stream()
                .map(id -> sale.reserveAsync(Order.of(id, "bob", "sock", 1), HOUR))
                .toList()
                .forEach(CompletableFuture::join);
        ledger.catchUp(sale);
        ids.stream().map(sale::confirmAsync).toList().forEach(CompletableFuture::join);

        ledger.catchUp(sale);

        assertThat(database.rows("SELECT COUNT(*) FROM latchkey_orders WHERE state = 'SOLD' GROUP BY xmin::text"))
                .isNotEmpty()
                .allSatisfy(changes -> assertThat(Integer.parseInt(changes)).isLessThan(5_000));
    }

    @Test
    void aSaleThatIsLostDuringTheFirstBatchStopsTheLedger() throws Exception {
        ledger.catchUp(sale);
        buy("stalls");
        Connection blocker = lockBoots();
        Background<Void> catchUp = Background.run(() -> ledger.catchUp(sale));
        database.awaitBlockedOn("latchkey_levels");

        stored.loseAll();
        blocker.rollback();

        assertThatThrownBy(catchUp::result).hasCauseInstanceOf(LedgerStoppedException.class);
    }

    /** The second batch stalls while the third is read ahead, and Redis then loses the sale. */
    @Test
    void aBacklogThatIsReadAheadIsAppliedWithoutAGapAndItsLossIsNoticed() throws Exception {
        ledger.catchUp(sale);
        sellSocks("a", 4_000);
        buy("stalls");
        sellSocks("b", 11_000);
        Connection blocker = lockBoots();
        Background<Void> catchUp = Background.run(() -> ledger.catchUp(sale));
        eventually(() -> assertThat(orderIds()).isNotEmpty());
        database.awaitBlockedOn("latchkey_levels");

        stored.loseAll();
        blocker.rollback();

        assertThatThrownBy(catchUp::result).hasCauseInstanceOf(LedgerStoppedException.class);
        long orders = orderIds().size();
        assertThat(database.rows("SELECT MAX(seq) - MIN(seq) + 1 FROM latchkey_orders"))
                .containsExactly(Long.toString(orders));
        assertThat(database.rows("SELECT SUM(sold) FROM latchkey_levels")).containsExactly(Long.toString(orders));
    }

    /** The quicker one never learns of its commit, so it reports nothing. */
    @Test
    void anOvertakenFollowerTakesOverOnceTheOtherStops() throws Exception {
        ledger.catchUp(sale);
        buy("1");
        sale.end();
        Connection blocker = lockBoots();
        SqlLedger quicker =
                SqlLedger.on(FailingDatabase.after(0, Set.of(FailingDatabase.Step.COMMIT), database.source()));
        Background<Void> first = Background.run(() -> quicker.catchUp(sale));
        database.awaitBlockedOn("latchkey_levels");
        closeLater(ledger.follow(sale));
        database.awaitBlockedOn("latchkey_sales");

        blocker.rollback();

        assertThatThrownBy(first::result).hasCauseInstanceOf(DatabaseException.class);
        sale.refund("1");
        awaitCaughtUp();
        assertAllRecorded();
        eventually(() -> assertThat(catchThrowable(sale::purge)).isNull());
    }
}

package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.internal.stock.RedisSale;
import dev.latchkey.localredis.Interception;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StockLevel;
import dev.latchkey.testing.Background;
import java.sql.Connection;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Noticing a loss, and mending it with {@code rebuild}. */
abstract class RecoveryContract extends SqlFixture {
    RecoveryContract(Dialect dialect) {
        super(dialect);
    }

    @Test
    void aSaleThatLostItsTailStopsTheLedgerUntilItIsReplaced() throws Exception {
        buy("kept");
        stored.save();
        buy("lost");
        ledger.catchUp(sale);
        stored.goBack();
        newcomersView().buy(boots("since", 3));
        assertStopped(LedgerStatus.State.EVENTS_LOST);
        closeLater(ledger.follow(sale));

        eventually(() -> assertThat(logs.warningsAbout("has lost events of sale '" + name))
                .hasSize(1));
        assertStopped(LedgerStatus.State.EVENTS_LOST);
        assertThat(orderIds()).containsExactly("kept", "lost");
        assertThat(ledger.compare(sale).differences())
                .extracting(LedgerComparison.Difference::sku)
                .containsExactly("boot");
        assertThatThrownBy(() -> ledger.rebuild(sale)).hasMessageContaining("still has");

        sale.pause();
        List<OrderRecord> saved = unrecorded();
        sale.end();
        assertThatThrownBy(sale::purge).isInstanceOf(SaleConflictException.class);
        sale.removeGroup(SqlLedger.GROUP);
        sale.purge();
        ledger.rebuild(sale);
        sale.resume();
        saved.forEach(order -> sale.buy(order.order().orElseThrow()));

        awaitCaughtUp();
        assertThat(orderIds()).containsExactly("kept", "lost", "since");
        assertAllRecorded();
    }

    @Test
    void anotherEventUnderTheLastAppliedIdIsAGapToo() throws Exception {
        // Redis numbers events on from an id that lies ahead of its clock, as after a failover to a slower one.
        redis.call("XSETID", stored.key("events"), Instant.now().plus(HOUR).toEpochMilli() + "-0");
        stored.save();
        buy("lost");
        ledger.catchUp(sale);
        stored.goBack();
        newcomersView().buy(boots("other", 1));

        assertThat(ledger.status(sale).position())
                .contains(sale.events(Page.FIRST, 4).items().get(3).id());
        assertStopped(LedgerStatus.State.EVENTS_LOST);

        ledger.recover(sale);

        assertThat(orderIds()).containsExactly("lost", "other");
        assertThat(sale.stock("boot").sold()).isEqualTo(2);
        assertAllRecorded();
    }

    @Test
    void aLossBetweenTwoReadsOfOneBatchIsNoticed() throws Exception {
        ledger.catchUp(sale);
        String applied = sale.events(Page.FIRST, 10).items().get(2).id();
        sale.load(Map.of("sock", 1_000L));
        // One by one, since orders that share an entry of the stream would fit into one read.
        IntStream.range(0, 500).forEach(i -> sale.buy(Order.of("lost" + i, "bob", "sock", 1)));
        List<SaleEvent> firstRead = RedisSale.of(sale).reads().events(applied).items();
        Sale distant = connect(network.url()).sale(name);
        Interception secondRead =
                network.holdRequest(firstRead.get(firstRead.size() - 1).id());
        CompletableFuture<Void> catchingUp = CompletableFuture.runAsync(() -> ledger.catchUp(distant));
        secondRead.awaitCaught(PATIENCE);

        Stream<String> lost =
                sale.events(applied, 2_000).items().stream().skip(2).map(SaleEvent::id);
        redis.call(Stream.concat(Stream.of("XDEL", stored.key("events")), lost).toArray(String[]::new));
        Sale afterwards = newcomersView();
        IntStream.range(0, 5).forEach(i -> afterwards.buy(boots("since" + i, 1)));
        secondRead.release();

        assertThatThrownBy(() -> resultOf(catchingUp)).hasCauseInstanceOf(LedgerStoppedException.class);
        assertThat(orderIds()).isNotEmpty().allMatch(id -> id.startsWith("lost"));
    }

    @Test
    void aNewSaleOfAnOldNameIsFollowedOnlyOnceTheOldOneIsRenamed() throws Exception {
        buy("old");
        sale.end();
        ledger.catchUp(sale);
        sale.purge();
        createSale(name);
        buy("new");
        assertStopped(LedgerStatus.State.DIFFERENT_SALE);
        assertThatThrownBy(() -> ledger.rename(name, name)).hasMessageContaining("already has");
        assertThatThrownBy(() -> ledger.rename("misspelt", "past")).hasMessageContaining("no sale");

        ledger.rename(name, "past");
        ledger.catchUp(sale);

        assertThat(database.rows(
                        "SELECT name, order_id FROM latchkey_sales s JOIN latchkey_orders o ON o.sale_id = s.sale_id"))
                .containsExactlyInAnyOrder("past|old", name + "|new");
    }

    @Test
    void aLostSaleComesBackPausedWithAllThatItKnew() throws Exception {
        tradeInEveryWay();
        sale.updateRules(SaleRules.none()
                .withBuyerLimit(3)
                .withOpensAt(Instant.EPOCH)
                .withClosesAt(Instant.parse("9999-12-31T23:59:59.999Z")));
        ledger.catchUp(sale);
        SaleRules rules = sale.info().rules();
        Page<OrderRecord> orders = sale.orders(Page.FIRST, 100);
        Page<StockLevel> levels = sale.levels(Page.FIRST, 100);
        redis.call("FLUSHALL");
        assertStopped(LedgerStatus.State.SALE_MISSING);

        ledger.rebuild(sale);

        assertThat(sale.info()).extracting(SaleInfo::status, SaleInfo::rules).containsExactly(SaleStatus.PAUSED, rules);
        assertThat(sale.orders(Page.FIRST, 100)).isEqualTo(orders);
        assertAllRecorded();
        sale.resume();
        sale.adjust("delivery", "hat", 5);
        assertThat(sale.buy(Order.of("early", "cy", "hat", 1)).accepted()).isFalse();
        assertThat(sale.buy(boots("past-anns-limit", 1)).accepted()).isFalse();
        assertThat(sale.levels(Page.FIRST, 100)).isEqualTo(levels);
        assertThat(sale.confirm("held").accepted()).isTrue();
        ledger.catchUp(sale);
        assertAllRecorded();
    }

    @Test
    void aLargeSaleIsRebuiltInPagesAndItsNextLossIsNoticed() throws Exception {
        sale.load(IntStream.range(0, 2_100).boxed().collect(Collectors.toMap(i -> "sku" + i, i -> 1L)));
        sellSocks("s", 2_100);
        ledger.catchUp(sale);
        redis.call("FLUSHALL");

        ledger.rebuild(sale);

        assertAllRecorded();
        assertThat(ledger.compare(sale)).isEqualTo(new LedgerComparison(2_103, 0, List.of()));
        stored.save();
        sale.resume();
        ledger.catchUp(sale);
        stored.goBack();
        assertStopped(LedgerStatus.State.EVENTS_LOST);
    }

    @Test
    void anInterruptedRebuildShowsNoSaleAndCanBeRunAgain() throws Exception {
        tradeInEveryWay();
        ledger.catchUp(sale);
        redis.call("FLUSHALL");
        database.execute("ALTER TABLE latchkey_adjustments RENAME TO elsewhere");
        assertThatThrownBy(() -> ledger.rebuild(sale)).isInstanceOf(DatabaseException.class);
        assertStopped(LedgerStatus.State.SALE_MISSING);
        database.execute("ALTER TABLE elsewhere RENAME TO latchkey_adjustments");

        ledger.rebuild(sale);

        assertAllRecorded();
    }

    @Test
    void aRebuildIncludesABatchThatWasBeingWrittenWhenRedisLostTheSale() throws Exception {
        ledger.catchUp(sale);
        Connection blocker = lockBoots();
        buy("in-flight");
        closeLater(ledger.follow(sale));
        database.awaitBlockedOn("latchkey_levels");
        redis.call("FLUSHALL");
        Background<Void> rebuild = Background.run(() -> ledger.rebuild(sale));
        database.awaitBlockedOn("latchkey_sales");

        blocker.rollback();

        rebuild.result();
        assertThat(sale.order("in-flight")).isPresent();
        assertAllRecorded();
    }
}

package dev.latchkey.stock;

import static dev.latchkey.stock.Carts.lines;
import static dev.latchkey.stock.OrderState.EXPIRED;
import static dev.latchkey.stock.OrderState.HELD;
import static dev.latchkey.stock.OrderState.SOLD;
import static dev.latchkey.stock.Outcome.Status.ACCEPTED;
import static dev.latchkey.testing.Settings.DEFAULTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.TestDatabase;
import dev.latchkey.stock.Outcome.Status;
import dev.latchkey.testing.SingleServer;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** What must work on a Redis that refuses new orders for lack of memory. */
abstract class FullRedisContract extends StockFixture {
    final LocalRedis redis = primaries().get(0);

    FullRedisContract() {
        super(SingleServer.start());
    }

    @Test
    void aNewClientReadsEventsAndRepeatsAcceptedOrders() {
        sale.adjust("delivery", HAT, 1);
        tradeUntilFull();

        Sale newcomer = otherServer();

        assertThat(all(newcomer::events, 2)).hasSize(6);
        assertThat(newcomer.buy(boots("sold", 1))).isEqualTo(repeated(ACCEPTED, SOLD));
        assertThat(withoutDeadline(newcomer.reserve(boots("held", 2), HOLD))).isEqualTo(repeated(ACCEPTED, HELD));
        assertThat(newcomer.adjust("delivery", HAT, 1).repeat()).isTrue();
        assertLevel(BOOT, 7, 2, 1);
    }

    @Test
    void whatAddsDataIsRefusedWholeAndItsRepeatsAndReadsWork() {
        Refund refund = Refund.of("r", "returned", lines(HAT, 1));
        sale.buy(Order.of("returned", "bob", HAT, 5));
        sale.refund(refund.withoutRestock());
        sale.reserve(boots("amended", 1), HOLD);
        sale.amend("amended", 1, lines(BOOT, 2));
        tradeUntilFull();
        List<SaleEvent> before = events();

        List<ThrowingCallable> growing = List.of(
                () -> sale.amend("amended", 2, lines(BOOT, 3)),
                () -> sale.refund(Refund.of("new", "sold", lines(BOOT, 1))),
                () -> sale.recount("night", Map.of(BOOT, 1L), redisTime()),
                () -> sale.limitGroup("winter", 1, List.of(BOOT)));
        assertThat(growing)
                .allSatisfy(call -> assertThatThrownBy(call)
                        .isExactlyInstanceOf(LatchkeyException.class)
                        .hasMessageContaining("raise maxmemory"));

        assertThat(events()).isEqualTo(before);
        assertThat(sale.refund(refund.withoutRestock())).isEqualTo(repeated(ACCEPTED, SOLD));
        assertThat(withoutDeadline(sale.amend("amended", 1, lines(BOOT, 2)))).isEqualTo(repeated(ACCEPTED, HELD));
        assertThat(sale.stock(List.of(BOOT, HAT))).hasSize(2);
        assertThat(sale.soldOutCount()).isOne();
        assertThat(sale.tally().accepted()).isEqualTo(4);
        assertThat(sale.history("amended").orElseThrow().events()).hasSize(2);
        assertBooksAgree();
    }

    @Test
    void aHoldCanStillBeSettledWhetherOrNotItHasExpired() {
        sale.reserve(boots("expired", 1), HOLD);
        runOut(List.of("expired"));
        tradeUntilFull();

        assertThat(sale.confirmIfAvailable("held")).isEqualTo(accepted(SOLD));
        assertThat(sale.cancel("expired")).isEqualTo(refused(Status.EXPIRED, EXPIRED));

        redis.call("CONFIG", "SET", "maxmemory", "0");
        assertThat(sale.confirmIfAvailable("expired")).isEqualTo(refused(Status.EXPIRED, EXPIRED));
        assertBooksAgree();
    }

    @Test
    void aNewGroupConsumesEveryEventAndTheSaleCanThenBePurged() {
        tradeUntilFull();
        sale.end();
        Queue<SaleEvent> seen = new ConcurrentLinkedQueue<>();

        try (Subscription consumer = sale.consume("mail", seen::add)) {
            eventually(() -> assertThat(seen).containsExactlyElementsOf(events()));
        }
        sale.markHandled("reader", List.copyOf(seen).get(seen.size() - 1).id());

        assertPurged();
    }

    @Test
    void theLedgerGoesOnAndNothingIsPurgedBeforeItHasAll() throws Exception {
        TestDatabase database = closeLater(TestDatabase.h2());
        SqlLedger ledger = database.newLedger();
        ledger.catchUp(sale);
        tradeUntilFull();
        sale.end();
        assertThatThrownBy(sale::purge)
                .isInstanceOf(SaleConflictException.class)
                .hasMessageNotContaining("removeGroup");

        ledger.catchUp(otherServer());

        assertThat(database.rows("SELECT order_id FROM latchkey_orders")).containsExactlyInAnyOrder("sold", "held");
        assertPurged();
        assertThat(ledger.status(sale).state()).isEqualTo(LedgerStatus.State.PURGED);
    }

    @Test
    void aLedgerThatCannotAdvanceIsStalledForEveryServerUntilItCan() throws Exception {
        TestDatabase database = closeLater(TestDatabase.h2());
        SqlLedger ledger = database.newLedger();
        tradeUntilFull();
        database.execute("ALTER TABLE latchkey_order_lines RENAME TO elsewhere");
        closeLater(ledger.followAll(client));
        SqlLedger onlooker = SqlLedger.on(database.source());
        Sale itsView = otherServer();

        eventually(() -> assertThat(onlooker.status(itsView).state()).isEqualTo(LedgerStatus.State.STALLED));
        LedgerStatus stalled = onlooker.status(itsView);
        assertThat(stalled.stoppedReason().orElseThrow()).containsIgnoringCase("latchkey_order_lines");
        assertThat(stalled.lag()).isPositive();

        database.execute("ALTER TABLE elsewhere RENAME TO latchkey_order_lines");
        eventually(() -> assertThat(onlooker.status(itsView))
                .extracting(LedgerStatus::state, LedgerStatus::lag)
                .containsExactly(LedgerStatus.State.OK, 0L));
    }

    @Test
    void aLossStillSuspendsTheSaleWhichCanStillBePurged() {
        StoredSale stored = new StoredSale(redis, name);
        stored.save();
        sale.buy(boots("lost", 1));
        stored.goBack();
        fill();

        assertSuspended(sale, "a client has seen");
        sale.end();
        assertPurged();
    }

    private void tradeUntilFull() {
        sale.buy(boots("sold", 1));
        sale.reserve(boots("held", 2), HOLD);
        fill();
        assertThatThrownBy(() -> sale.buy(boots("new", 1))).hasMessageContaining("maxmemory");
    }

    private void fill() {
        redis.call("CONFIG", "SET", "maxmemory", "1");
    }

    private void assertPurged() {
        Latchkey operator = newStockClient(DEFAULTS);
        operator.sale(name).purge();
        assertThat(redis.call("KEYS", "*:sale:*")).isEmpty();
        assertThat(operator.sales()).isEmpty();
    }
}

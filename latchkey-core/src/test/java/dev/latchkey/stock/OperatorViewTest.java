package dev.latchkey.stock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.TestDatabase;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.SingleServer;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** What an operator's page needs of the engine: true figures, and word of a loss. */
@Execution(CONCURRENT)
class OperatorViewTest extends StockFixture {
    private final StoredSale stored = new StoredSale(primaries().get(0), name);

    OperatorViewTest() {
        super(SingleServer.start());
    }

    @Test
    void aTallyCountsEachAcceptedOrderOnceAndNoCancelOfAnUnknownId() {
        assertThat(sale.tally()).isEqualTo(new OrderTally(0, true, List.of()));
        sale.adjust("delivery", BOOT, 5_000);
        atOnce(ids("rush", 3_000), id -> sale.buyAsync(boots(id, 1)));
        atOnce(ids("mixed", 300), id -> id.endsWith("0") ? sale.cancelAsync(id) : sale.buyAsync(boots(id, 1)));
        ids("held", 11).forEach(id -> sale.reserve(boots(id, 1), HOLD));
        assertThat(otherServer().tally().accepted()).isEqualTo(3_281);

        sale.buy(boots("last", 1));
        sale.buy(boots("last", 1));
        sale.refund("last");
        sale.buy(Order.of("refused", "bob", HAT, 6));
        atOnce(ids("unknown", 3_000), sale::cancelAsync);

        OrderTally tally = sale.tally();
        assertThat(tally.accepted()).isEqualTo(3_282);
        assertThat(tally.newest())
                .hasSize(12)
                .first()
                .isEqualTo(sale.order("last").orElseThrow());
        assertThat(tally.newest().subList(1, 12)).allMatch(order -> order.state() == OrderState.HELD);
        assertThat(scriptCalls(sale::tally)).isEqualTo(1 + 12);
    }

    @Test
    void aTallyStartsAgainAfterARecoveryHasWrittenTheEventsAnew() throws Exception {
        SqlLedger ledger = closeLater(TestDatabase.h2()).newLedger();
        sale.buy(boots("a", 1));
        sale.buy(boots("b", 1));
        sale.cancel("unknown");
        assertThat(sale.tally().accepted()).isEqualTo(2);
        ledger.catchUp(sale);
        stored.lose(List.of("events"));
        assertThatThrownBy(sale::tally).isInstanceOf(SaleSuspendedException.class);

        ledger.recover(sale);

        assertThat(sale.tally().accepted()).isEqualTo(2);
    }

    @Test
    void aTallyThatARecoveryOvertakesStillCountsEveryOrder() throws Exception {
        SqlLedger ledger = closeLater(TestDatabase.h2()).newLedger();
        sale.adjust("delivery", BOOT, 1_500);
        atOnce(ids("rush", 1_500), id -> sale.buyAsync(boots(id, 1)));
        ledger.catchUp(sale);
        client.createSale("loads the script", SaleRules.none()).tally();
        FaultProxy network = closeLater(FaultProxy.to(primaries().get(0).port()));
        Sale distant =
                closeLater(DEFAULTS.connect(Latchkey.builder(network.url()))).sale(name);
        Interception secondStep = network.holdRequest(lastEvent());
        Background<OrderTally> tally = Background.call(distant::tally);
        secondStep.awaitCaught(PATIENCE);

        stored.lose(List.of("events"));
        ledger.recover(sale);
        secondStep.release();

        assertThat(tally.result().accepted()).isEqualTo(1_500);
    }

    @Test
    void anEndedSaleWhoseKeysGoOneByOneIsLostAndNotPurged() {
        sale.end();
        stored.lose(List.of("skus"));
        assertThat(client.suspendedSales()).containsOnlyKeys(name);

        stored.lose(List.of("meta", "levels", "events"));

        assertThat(client.lostSales()).containsExactly(name);
        assertThat(sale.purgedAt()).isEmpty();
    }

    @Test
    void settingAsideDoesNothingIfAnotherServerIsQuicker() throws Exception {
        SqlLedger ledger = closeLater(TestDatabase.h2()).newLedger();
        sale.end();
        ledger.catchUp(sale);
        sale.purge();
        FaultProxy network = closeLater(FaultProxy.to(primaries().get(0).port()));
        Sale distant =
                closeLater(DEFAULTS.connect(Latchkey.builder(network.url()))).sale(name);
        Interception firstCall = network.holdRequest(name);
        Background<Optional<String>> slower = Background.call(() -> ledger.setAsidePurged(distant));
        firstCall.awaitCaught(PATIENCE);

        assertThat(ledger.setAsidePurged(sale)).isPresent();
        firstCall.release();

        assertThat(slower.result()).isEmpty();
    }

    @Test
    void aLostSaleIsNamedAndOneThatAnotherClientPurgedIsNot() {
        client.createSale("over", SaleRules.none()).end();
        newStockClient(DEFAULTS).sale("over").purge();
        assertThat(client.lostSales()).isEmpty();

        stored.loseAll();

        assertThat(client.lostSales()).containsExactly(name);
        client.createSale(name, SaleRules.none());
        assertThat(client.lostSales()).isEmpty();
        assertThat(client.suspendedSales()).containsOnlyKeys(name);
    }
}

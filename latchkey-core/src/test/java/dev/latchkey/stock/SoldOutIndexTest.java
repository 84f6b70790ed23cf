package dev.latchkey.stock;

import static dev.latchkey.stock.Carts.oneOfEach;
import static dev.latchkey.stock.OrderState.SOLD;
import static dev.latchkey.testing.Settings.DEFAULTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.SingleServer;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** A sale that lacks the index of its sold-out SKUs, as one of the first format does, gets one when it is first read. */
@Execution(CONCURRENT)
class SoldOutIndexTest extends StockFixture {
    SoldOutIndexTest() {
        super(SingleServer.start());
    }

    @Test
    void aSaleIsIndexedInStepsWhileTradeGoesOn() throws Exception {
        long count = countWhileIndexing(() -> {
            sale.buy(Order.of("a", "ann", oneOfEach(List.of("sku1001", "sku1003", "sku2001"))));
            sale.adjust("behind", "sku1000", 1);
            sale.adjust("ahead", "sku2000", 1);
        });

        assertThat(count).isEqualTo(601);
        assertBooksAgree();
    }

    @Test
    void anIndexThatIsLostHalfBuiltIsBegunAgain() throws Exception {
        assertThat(countWhileIndexing(() -> onPart("DEL", "soldout"))).isEqualTo(600);
    }

    @Test
    void aSkuThatSellsOutBeforeTheFirstReadDoesNotPassForTheWholeIndex() {
        sale.buy(boots("a", 10));
        removeIndex();

        sale.buy(Order.of("b", "bob", HAT, 5));

        assertThat(sale.soldOutCount()).isEqualTo(2);
    }

    @Test
    void aLostIndexSuspendsNothingAndIsMadeAgain() {
        sale.buy(boots("a", 10));
        assertThat(onPart("DEL", "soldout")).isEqualTo("1");

        assertThat(sale.buy(Order.of("b", "bob", HAT, 5))).isEqualTo(accepted(SOLD));

        assertThat(all(sale::soldOut, 10)).map(StockLevel::sku).containsExactly(BOOT, HAT);
    }

    @Test
    void aReadCostsWhatHasChangedSinceAnyClientsLastAndNeverMoreThanTheCatalogue() {
        sale.load(ids("sku", 5_000).stream().collect(Collectors.toMap(sku -> sku, sku -> 1L)));
        assertThat(otherServer().soldOutCount()).isZero();
        sale.buy(boots("a", 10));
        assertThat(scriptCalls(() -> assertThat(sale.soldOutCount()).isOne())).isOne();

        Sale small = client.createSale(name + " small", SaleRules.none());
        small.load(Map.of(BOOT, 10_000L));
        atOnce(ids("o", 10_000), id -> small.buyAsync(boots(id, 1)));
        assertThat(scriptCalls(() -> assertThat(small.soldOutCount()).isOne())).isOne();
    }

    @Test
    void eventsOfSlowTradeCostNoMoreCallsThanTheCatalogue() {
        sale.load(ids("sku", 398).stream().collect(Collectors.toMap(sku -> sku, sku -> 1L)));
        assertThat(sale.soldOutCount()).isZero();

        ids("delivery", 1_500).forEach(id -> sale.adjust(id, HAT, 1));

        assertThat(scriptCalls(sale::soldOutCount)).isLessThanOrEqualTo(4);
    }

    /** Counts 600 sold-out SKUs that have no index, and does something between the first step and the second. */
    private long countWhileIndexing(Runnable meanwhile) throws Exception {
        sale.load(IntStream.range(1000, 2200).boxed().collect(Collectors.toMap(n -> "sku" + n, n -> n % 2L)));
        assertThat(sale.soldOutCount()).isEqualTo(600);
        removeIndex();
        FaultProxy network = closeLater(FaultProxy.to(primaries().get(0).port()));
        Sale distant =
                closeLater(DEFAULTS.connect(Latchkey.builder(network.url()))).sale(name);
        distant.info();
        Interception firstStep = network.holdRequest(name);
        Background<Long> count = Background.call(distant::soldOutCount);
        firstStep.awaitCaught(PATIENCE);
        Interception secondStep = network.holdRequest(name);
        firstStep.release();
        secondStep.awaitCaught(PATIENCE);
        assertThat(onPart("HGET", "meta", "indexing")).isBetween("sku1001", "sku2000");
        meanwhile.run();
        secondStep.release();
        return count.result();
    }

    private void removeIndex() {
        onPart("DEL", "soldout");
        onPart("HDEL", "meta", "sold_out");
    }
}

package dev.latchkey.stock;

import static dev.latchkey.stock.Carts.lines;
import static dev.latchkey.stock.OrderState.EXPIRED;
import static dev.latchkey.stock.OrderState.HELD;
import static dev.latchkey.stock.OrderState.SOLD;
import static dev.latchkey.stock.Outcome.Status.BUYER_LIMIT;
import static dev.latchkey.stock.Outcome.Status.SOLD_OUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.stock.Outcome.Status;
import dev.latchkey.testing.Topology;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a shop with many SKUs needs: counts from the warehouse, limits across sizes, and reads of many levels. */
abstract class CatalogueContract extends StockFixture {
    CatalogueContract(Topology topology) {
        super(topology);
    }

    @Test
    void anOrderBetweenACountAndItsArrivalLeavesNoPhantomUnits() {
        Instant counted = aMomentOfQuiet();
        sale.buy(boots("a", 9));

        RecountResult result = sale.recount("night", Map.of(BOOT, 12L), counted);

        assertThat(result.changes())
                .containsExactly(
                        new RecountResult.Change(new StockLevel(BOOT, 10, 1, 0, 9), new StockLevel(BOOT, 12, 3, 0, 9)));
        assertThat(sale.recount("second job", Map.of(BOOT, 12L), counted).unchanged())
                .containsExactly(BOOT);
        assertLevel(BOOT, 3, 0, 9);
    }

    @Test
    void aRepeatOfTheSecondJobsCountDoesNotUndoACorrection() {
        Instant counted = aMomentOfQuiet();
        sale.recount("first job", Map.of(BOOT, 12L), counted);
        sale.recount("second job", Map.of(BOOT, 12L), counted);
        sale.recount("corrected", Map.of(BOOT, 3L), counted);

        assertThat(sale.recount("second job", Map.of(BOOT, 12L), counted).superseded())
                .containsExactly(BOOT);

        assertLevel(BOOT, 3, 0, 0);
    }

    @Test
    void duringAShortfallOnlyUnitsThatExistAreSoldAndReturnsPayItOffFirst() {
        atOnce(ids("a", 3), id -> sale.reserveAsync(boots(id, 2), HOLD));
        assertThat(sale.recount("night", Map.of(BOOT, 3L), aMomentOfQuiet()).shortfalls())
                .isEqualTo(Map.of(BOOT, 3L));

        assertThat(sale.confirm("a0")).isEqualTo(accepted(SOLD));
        assertThat(List.of(sale.confirm("a1"), sale.confirmIfAvailable("a1"), sale.amend("a1", 1, lines(BOOT, 3))))
                .map(StockFixture::withoutDeadline)
                .containsOnly(refused(SOLD_OUT, HELD, BOOT));
        assertThat(sale.amend("a1", 1, lines(BOOT, 1)).accepted()).isTrue();
        assertThat(sale.confirm("a1")).isEqualTo(accepted(SOLD));
        assertThat(sale.stock(BOOT)).isEqualTo(new StockLevel(BOOT, 5, 0, 2, 3, 2));

        sale.refund("a1");
        assertThat(sale.buy(boots("b", 1))).isEqualTo(refused(SOLD_OUT, BOOT));
        assertBooksAgree();
        sale.adjust("delivery", BOOT, 2);
        assertLevel(BOOT, 1, 2, 2);
    }

    @Test
    void aBuyerGetsOnePairInAnySizeAndMaySwapIt() {
        sale.load(Map.of("41", 5L, "42", 5L));
        sale.limitGroup("pairs", 1, List.of("42", "41", "42"));

        assertThat(sale.buy(Order.of("a", "ann", lines("41", 1, "42", 1)))).isEqualTo(refused(BUYER_LIMIT, "41"));
        assertThat(sale.reserve(Order.of("a", "ann", lines("41", 1, HAT, 2)), HOLD)
                        .accepted())
                .isTrue();
        assertThat(sale.buy(Order.of("b", "ann", "42", 1))).isEqualTo(refused(BUYER_LIMIT, "42"));
        assertThat(sale.buy(Order.of("c", "bob", "42", 1))).isEqualTo(accepted(SOLD));
        assertThat(withoutDeadline(sale.amend("a", 1, lines("41", 1, "42", 1))))
                .isEqualTo(refused(BUYER_LIMIT, HELD, "42"));
        assertThat(withoutDeadline(sale.amend("a", 1, lines("42", 1)))).isEqualTo(accepted(HELD));

        runOut(List.of("a"));
        assertThat(sale.buy(Order.of("b", "ann", "41", 1))).isEqualTo(accepted(SOLD));
        assertThat(sale.confirmIfAvailable("a")).isEqualTo(refused(Status.EXPIRED, EXPIRED, "42"));
        assertThat(sale.limitGroups()).containsExactly(new LimitGroup("pairs", 1, List.of("41", "42")));
    }

    @Test
    void earlierOrdersCountTowardsAGroupAndStayAsTheyAre() {
        sale.reserve(cart("a", 2, 2), HOLD);

        sale.limitGroup("winter", 1, List.of(BOOT, HAT));

        assertThat(sale.buy(boots("b", 1))).isEqualTo(refused(BUYER_LIMIT, BOOT));
        assertThat(withoutDeadline(sale.amend("a", 1, lines(BOOT, 4)))).isEqualTo(accepted(HELD));
        assertThat(sale.confirm("a")).isEqualTo(accepted(SOLD));
        assertLevel(BOOT, 6, 0, 4);
    }

    @Test
    void everyLimitAppliesUntilItsGroupIsReplacedOrRemoved() {
        sale.updateRules(SaleRules.none().withBuyerLimit(4));
        sale.limitGroup("winter", 3, List.of(BOOT, HAT));
        sale.limitGroup("hats", 1, List.of(HAT));
        assertThat(sale.buy(cart("a", 1, 2))).isEqualTo(refused(BUYER_LIMIT, HAT));
        assertThat(sale.buy(cart("a", 3, 1))).isEqualTo(refused(BUYER_LIMIT, BOOT));

        assertThatThrownBy(() -> sale.limitGroup("winter", 9, List.of(BOOT, "SOCK")))
                .isInstanceOf(NoSuchSkuException.class)
                .hasMessageContaining("SOCK");
        assertThat(sale.buy(boots("a", 4))).isEqualTo(refused(BUYER_LIMIT, BOOT));

        sale.limitGroup("winter", 2, List.of(HAT));
        sale.limitGroup("winter", 2, List.of(HAT));
        sale.limitGroup("hats", 1, List.of());
        sale.limitGroup("never set", 1, List.of());
        assertThat(sale.buy(cart("a", 5, 1))).isEqualTo(refused(BUYER_LIMIT, BOOT));
        assertThat(sale.buy(cart("a", 4, 3))).isEqualTo(refused(BUYER_LIMIT, HAT));
        assertThat(sale.buy(cart("a", 4, 2))).isEqualTo(accepted(SOLD));
        assertThat(events(SaleEvent.GroupLimited.class)).hasSize(4);
        assertBooksAgree();
    }

    @Test
    void aThousandLevelsComeInOneRoundTripAndInTheOrderGiven() {
        List<String> skus = ids("sku", 997);
        sale.load(skus.stream().collect(Collectors.toMap(sku -> sku, sku -> 1L)));
        sale.reserve(cart("a", 2, 1), HOLD);
        sale.reserve(boots("expired", 3), HOLD);
        assertThat(sale.stock(List.of())).isEmpty();
        assertThat(sale.stock(List.of(BOOT, "SOCK", BOOT))).containsOnlyKeys(BOOT);
        runOut(List.of("expired"));
        List<String> asked =
                Stream.concat(Stream.of(HAT, "SOCK", BOOT), skus.stream()).toList();
        List<StockLevel> levels = new ArrayList<>();

        assertThat(scriptCalls(() -> levels.addAll(sale.stock(asked).values()))).isOne();

        assertThat(levels)
                .hasSize(999)
                .startsWith(new StockLevel(HAT, 5, 4, 1, 0), new StockLevel(BOOT, 10, 8, 2, 0))
                .map(StockLevel::sku)
                .endsWith(skus.toArray(String[]::new));
    }

    @Test
    void soldOutSkusAreCountedAndListedWithoutAScan() {
        sale.load(ids("sku", 3000).stream().collect(Collectors.toMap(sku -> sku, sku -> 1L)));
        sale.load(Map.of("SOCK", 0L));
        sale.reserve(cart("a", 10, 4), HOLD);
        sale.adjust("flood", HAT, -1);
        assertThat(sale.soldOutCount()).isEqualTo(3);
        assertThat(sale.tally().newest())
                .containsExactly(sale.history("a").orElseThrow().order());
        assertThat(all(sale::soldOut, 2))
                .containsExactly(
                        new StockLevel(BOOT, 10, 0, 10, 0),
                        new StockLevel(HAT, 4, 0, 4, 0),
                        new StockLevel("SOCK", 0, 0, 0, 0));
        assertThat(sale.soldOut("C", 1).items()).map(StockLevel::sku).containsExactly(HAT);

        runOut(List.of("a"));

        assertThat(scriptCalls(() -> assertThat(sale.soldOutCount()).isOne())).isOne();
        assertThat(scriptCalls(() -> assertThat(all(sale::soldOut, 10)).hasSize(1)))
                .isOne();
    }
}

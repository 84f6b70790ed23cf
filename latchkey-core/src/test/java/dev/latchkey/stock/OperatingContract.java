package dev.latchkey.stock;

import static dev.latchkey.stock.Carts.lines;
import static dev.latchkey.stock.OrderState.CANCELLED;
import static dev.latchkey.stock.OrderState.REFUNDED;
import static dev.latchkey.stock.OrderState.SOLD;
import static dev.latchkey.stock.Outcome.Status.ID_REUSED;
import static dev.latchkey.stock.Outcome.Status.NOT_OPEN;
import static dev.latchkey.stock.Outcome.Status.SOLD_OUT;
import static dev.latchkey.stock.Outcome.Status.UNKNOWN_SKU;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.testing.Failures;
import dev.latchkey.testing.Topology;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** An operator's calls, from creating a sale to purging it. */
abstract class OperatingContract extends StockFixture {
    OperatingContract(Topology topology) {
        super(topology);
    }

    @Test
    void creatingAndLoadingAgainInMidSaleResetsNothing() {
        sale.buy(cart("a", 4, 5));
        LoadResult result = client.createSale(name, SaleRules.none()).load(Map.of(BOOT, 10L, HAT, 50L, "SOCK", 0L));
        assertThat(result).isEqualTo(new LoadResult(Set.of("SOCK"), Set.of(BOOT), Map.of(HAT, 5L)));
        assertLevel(BOOT, 6, 0, 4);
        assertLevel(HAT, 0, 0, 5);
        assertBooksAgree();
    }

    @Test
    void creatingASaleAgainWithOtherRulesIsAnError() {
        assertThatThrownBy(() -> client.createSale(name, SaleRules.none().withBuyerLimit(1)))
                .isInstanceOf(SaleConflictException.class)
                .hasMessageContaining("updateRules");
        assertThat(sale.info().rules()).isEqualTo(SaleRules.none());
    }

    @Test
    void salesAreListedAndShareNothing() {
        List<String> names = List.of("a", "a}{b", "{a}", "冬季");
        names.forEach(each -> client.createSale(each, SaleRules.none()).load(Map.of(BOOT, 1L)));
        assertThat(atOnce(names, each -> client.sale(each).buyAsync(boots("same id", 1))))
                .containsOnly(accepted(SOLD));
        assertThat(client.sales()).containsExactly("a", "a}{b", name, "{a}", "冬季");
    }

    @Test
    void everyCallOnAMissingSaleThrowsAndWritesNothing() {
        Sale missing = client.sale("missing");
        List<ThrowingCallable> calls = List.of(
                () -> missing.buy(boots("a", 1)),
                () -> missing.reserve(boots("a", 1), HOLD),
                () -> missing.confirm("a"),
                () -> missing.cancel("a"),
                () -> missing.refund("a"),
                () -> missing.amend("a", 1, lines(BOOT, 1)),
                () -> missing.extend("a", HOLD),
                () -> missing.confirmIfAvailable("a"),
                () -> missing.refund(Refund.of("r", "a", lines(BOOT, 1))),
                () -> missing.recount("c", Map.of(BOOT, 1L), redisTime()),
                () -> missing.previewRecount("c", Map.of(BOOT, 1L), redisTime()),
                () -> missing.limitGroup("g", 1, List.of(BOOT)),
                () -> missing.stock(List.of(BOOT)),
                () -> missing.soldOut(Page.FIRST, 1),
                missing::soldOutCount,
                missing::limitGroups,
                () -> missing.load(Map.of(BOOT, 1L)),
                () -> missing.load(Map.of()),
                () -> missing.adjust("a", BOOT, 1),
                () -> missing.order("a"),
                () -> missing.stock(BOOT),
                () -> missing.levels(Page.FIRST, 1),
                () -> missing.orders(Page.FIRST, 1),
                () -> missing.recentOrders(1),
                () -> missing.events(Page.FIRST, 1),
                () -> missing.consume("g", event -> {}),
                () -> missing.markHandled("g", Page.FIRST),
                () -> missing.removeGroup("g"),
                () -> missing.updateRules(SaleRules.none()),
                missing::info,
                missing::pause,
                missing::resume,
                missing::end,
                missing::reconcile,
                missing::purge);
        assertThat(calls).allSatisfy(call -> assertThatThrownBy(call).isInstanceOf(NoSuchSaleException.class));
        assertThat(Failures.of(missing.buyAsync(boots("a", 1)))).isInstanceOf(NoSuchSaleException.class);
        assertThat(onKeys("TYPE", "*missing")).isEmpty();
    }

    @Test
    void anAdjustmentAppliesOnceAndSparesHeldAndSoldUnits() {
        sale.buy(boots("a", 3));
        sale.reserve(boots("b", 3), HOLD);
        assertThat(sale.adjust("flood", BOOT, -5)).isEqualTo(refused(SOLD_OUT, BOOT));
        assertThat(sale.adjust("flood", BOOT, -4)).matches(outcome -> outcome.accepted() && !outcome.repeat());
        assertThat(sale.adjust("flood", BOOT, -4)).matches(outcome -> outcome.accepted() && outcome.repeat());
        assertThat(sale.adjust("flood", HAT, -4)).isEqualTo(refused(ID_REUSED));
        assertThat(sale.adjust("socks", "SOCK", 1)).isEqualTo(refused(UNKNOWN_SKU, "SOCK"));
        assertLevel(BOOT, 0, 3, 3);
    }

    @Test
    void pauseAndEndStopNewOrdersOnly() {
        atOnce(ids("a", 2), id -> sale.reserveAsync(boots(id, 1), HOLD));
        sale.pause();
        assertThat(sale.buy(boots("b", 1))).isEqualTo(refused(NOT_OPEN));
        assertThat(sale.confirm("a0")).isEqualTo(accepted(SOLD));
        sale.resume();
        assertThat(sale.buy(boots("b", 1))).isEqualTo(accepted(SOLD));
        sale.end();
        sale.end();
        assertThat(sale.reserve(boots("c", 1), HOLD)).isEqualTo(refused(NOT_OPEN));
        assertThat(sale.cancel("a1")).isEqualTo(accepted(CANCELLED));
        assertThat(sale.refund("b")).isEqualTo(accepted(REFUNDED));
        assertThatThrownBy(sale::resume).isInstanceOf(SaleConflictException.class);
        assertThatThrownBy(sale::pause).isInstanceOf(SaleConflictException.class);
        assertThat(events(SaleEvent.StatusChanged.class))
                .extracting(SaleEvent.StatusChanged::status)
                .containsExactly(SaleStatus.PAUSED, SaleStatus.OPEN, SaleStatus.ENDED);
    }

    @Test
    void ordersAreTakenOnlyWithinTheOpeningHours() {
        Instant now = redisTime();
        sale.updateRules(SaleRules.none().withOpensAt(now.plus(HOLD)));
        assertThat(sale.buy(boots("a", 1))).isEqualTo(refused(NOT_OPEN));
        sale.updateRules(SaleRules.none().withClosesAt(now));
        assertThat(sale.buy(boots("a", 1))).isEqualTo(refused(NOT_OPEN));
        SaleRules open = SaleRules.none().withOpensAt(now).withClosesAt(now.plus(HOLD));
        sale.updateRules(open);
        assertThat(sale.buy(boots("a", 1))).isEqualTo(accepted(SOLD));
        assertThat(sale.info().rules()).isEqualTo(open);
    }

    @Test
    void reconcileNamesTheSkuThatDiffersFromItsOrders() {
        sale.buy(boots("a", 1));
        sale.reserve(cart("lost", 2, 1), HOLD);
        sale.cancel("early");
        assertThat(sale.reconcile()).isEqualTo(new Reconciliation(Reconciliation.Verdict.CONSISTENT, 3, List.of()));
        onPart("HDEL", "orders", "a");
        Reconciliation result = sale.reconcile();
        assertThat(result.verdict()).isEqualTo(Reconciliation.Verdict.DIFFERENT);
        assertThat(result.differences())
                .containsExactly(new Reconciliation.Difference(
                        new StockLevel(BOOT, 10, 7, 2, 1), new StockLevel(BOOT, 10, 8, 2, 0)));
    }

    @Test
    void noKeyOfASaleHasATtlAndPurgeLeavesOnlyANoteThatExpires() {
        sale.reserve(boots("a", 1), HOLD);
        sale.adjust("a", BOOT, 1);
        sale.limitGroup("winter", 9, List.of(BOOT));
        sale.recount("night", Map.of(HAT, 0L), aMomentOfQuiet());
        assertThat(onKeys("PTTL", "*" + name)).hasSize(11).containsOnly("-1");
        assertThatThrownBy(sale::purge)
                .isInstanceOf(SaleConflictException.class)
                .hasMessageContaining("End it first");
        sale.end();
        sale.purge();
        assertThat(onKeys("PTTL", "*" + name)).hasSize(1);
        assertThat(onKeys("PTTL", "*")).doesNotContain("-1");
        assertThat(client.sales()).isEmpty();
        assertThat(client.createSale(name, SaleRules.none()).order("a")).isEmpty();
    }

    @Test
    void purgeWaitsForEveryGroup() {
        sale.end();
        List<SaleEvent> events = events();
        sale.markHandled("abandoned", Page.FIRST);
        assertPurgeWaitsFor("abandoned");
        sale.removeGroup("abandoned");
        sale.markHandled("reader", events.get(events.size() - 2).id());
        assertPurgeWaitsFor("reader");
        sale.markHandled("reader", events.get(events.size() - 1).id());
        sale.purge();
        assertThatThrownBy(sale::info).isInstanceOf(NoSuchSaleException.class);
    }

    @Test
    void purgeWaitsForAnEventThatIsDeliveredButNotHandled() throws Exception {
        sale.end();
        CompletableFuture<SaleEvent> delivered = new CompletableFuture<>();
        CompletableFuture<Boolean> goOn = new CompletableFuture<>();
        closeLater(sale.consume("mail", event -> {
            delivered.complete(event);
            goOn.join();
        }));
        try {
            resultOf(delivered);
            assertPurgeWaitsFor("mail");
        } finally {
            goOn.complete(true);
        }
        eventually(() -> assertThatCode(sale::purge).doesNotThrowAnyException());
    }

    private void assertPurgeWaitsFor(String group) {
        assertThatThrownBy(sale::purge)
                .isInstanceOf(SaleConflictException.class)
                .hasMessageContaining(group);
    }
}

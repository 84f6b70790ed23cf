package dev.latchkey.stock;

import static dev.latchkey.stock.OrderState.SOLD;
import static dev.latchkey.stock.Outcome.Status.ACCEPTED;
import static dev.latchkey.stock.Outcome.Status.BUYER_LIMIT;
import static dev.latchkey.stock.Outcome.Status.UNKNOWN_ORDER;
import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import dev.latchkey.testing.Failures;
import dev.latchkey.testing.SingleServer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a sale forgets and what it must keep. Each test trades first and sets the retention then, so no stall can hurry it. */
@Execution(CONCURRENT)
class RetentionTest extends StockFixture {
    private static final Duration RETENTION = ofSeconds(1);
    private static final SaleRules FORGETS = SaleRules.none().withRetention(RETENTION);

    RetentionTest() {
        super(SingleServer.start());
    }

    @Test
    void aTallyKeepsItsCountAndSaysIfOrdersLeftUncounted() {
        sale.buy(boots("counted", 1));
        assertThat(sale.tally().complete()).isTrue();
        sale.buy(boots("missed", 9));

        forgetAll();
        sale.cancel("counted");
        sale.updateRules(SaleRules.none());

        assertThat(sale.tally()).isEqualTo(new OrderTally(1, false, List.of()));
        assertThat(sale.soldOutCount()).isOne();
    }

    @Test
    void eventsThatTheRetentionRemovesUnreadCostNoCheckOfTheCatalogue() {
        sale.load(ids("sku", 1_000).stream().collect(Collectors.toMap(sku -> sku, sku -> 1L)));
        sale.updateRules(FORGETS);
        assertThat(sale.soldOutCount()).isZero();
        sale.buy(boots("unread", 10));

        eventually(() -> assertThat(sale.order("unread")).isEmpty());

        assertThat(scriptCalls(() -> assertThat(sale.soldOutCount()).isOne())).isOne();
    }

    @Test
    void settledOrdersLeaveWithAllTheirTracesAndTheLevelsStay() {
        sale.buy(cart("sold", 1, 1));
        sale.reserve(boots("amended", 1), HOLD);
        sale.amend("amended", 1, List.of(new OrderLine(BOOT, 4)));
        sale.extend("amended", HOLD.multipliedBy(2));
        sale.confirm("amended");
        sale.refund(Refund.of("fine", "amended", List.of(new OrderLine(BOOT, 1))));
        sale.refund(
                Refund.of("broken", "amended", List.of(new OrderLine(BOOT, 1))).withoutRestock());
        sale.buy(boots("refunded", 1));
        sale.refund("refunded");
        atOnce(List.of("cancelled", "expired", "late"), id -> sale.reserveAsync(boots(id, 1), HOLD));
        sale.cancel("cancelled");
        runOut(List.of("expired", "late"));
        sale.confirmIfAvailable("late");
        sale.cancel("expired");
        sale.cancel("early");
        sale.adjust("delivery", HAT, 2);
        long events = sale.info().events();

        forgetAll();

        assertLevel(BOOT, 5, 0, 4);
        assertLevel(HAT, 6, 0, 1);
        assertThat(sale.info())
                .extracting(SaleInfo::status, SaleInfo::orders, SaleInfo::events, SaleInfo::sold)
                .containsExactly(SaleStatus.OPEN, 0L, events + 2, 5L);
        assertThat(Stream.of("orders", "buyers", "holds", "adjustments", "notes", "lingering"))
                .allMatch(part -> onPart("EXISTS", part).isEmpty());
        assertThat(onPart("HKEYS", "checkpoint").lines()).noneMatch(field -> field.startsWith("o"));
        assertThat(onPart("HGET", "checkpoint", "b" + BOOT)).matches("9\\D+4");
        assertThat(otherServer().reconcile())
                .isEqualTo(new Reconciliation(Reconciliation.Verdict.CONSISTENT, 0, List.of()));
    }

    @Test
    void aForgottenOrderIsUnknownAndItsIdAndAllowanceAreFree() {
        sale.limitGroup("feet and head", 2, List.of(BOOT, HAT));
        sale.buy(boots("order", 2));
        assertThat(sale.buy(Order.of("more", "ann", HAT, 1)).status()).isEqualTo(BUYER_LIMIT);

        forgetAll();

        assertThat(sale.refund("order").status()).isEqualTo(UNKNOWN_ORDER);
        assertThat(sale.buy(boots("order", 2))).isEqualTo(accepted(SOLD));
        assertThat(sale.buy(Order.of("more", "ann", HAT, 1)).status()).isEqualTo(BUYER_LIMIT);
        assertLevel(BOOT, 6, 0, 4);
        assertThat(sale.reconcile().consistent()).isTrue();
    }

    @Test
    void aHoldOutlivesItsEventsAndIsStillListedInItsPlace() {
        sale.adjust("delivery", BOOT, 1_000);
        List<String> held = ids("held", 450);
        held.forEach(id -> {
            sale.reserve(boots(id, 1), HOLD);
            sale.cancel("early " + id);
        });
        Page<OrderRecord> first = sale.orders(Page.FIRST, 20);
        forgetAll();
        sale.buy(boots("new", 1));

        List<String> all = Stream.concat(held.stream(), Stream.of("new")).toList();
        assertThat(all(sale::orders, 7)).extracting(OrderRecord::id).isEqualTo(all);
        assertThat(sale.orders(first.next().orElseThrow(), 1_000).items())
                .extracting(OrderRecord::id)
                .endsWith(all.subList(10, 451).toArray(String[]::new))
                .doesNotHaveDuplicates();
        List<OrderRecord> newest = new ArrayList<>(sale.recentOrders(1_000));
        Collections.reverse(newest);
        assertThat(newest).extracting(OrderRecord::id).isEqualTo(all);

        assertThat(atOnce(held, sale::confirmAsync)).allMatch(Outcome::accepted);
        forgetAll();
        assertLevel(BOOT, 559, 0, 451);
        assertThat(onPart("EXISTS", "lingering")).isEmpty();
        assertThat(sale.reconcile().consistent()).isTrue();
    }

    @Test
    void anOrderAndItsRefundIdsStayUntilItsLastChangeGoes() {
        Refund first = Refund.of("first", "order", List.of(new OrderLine(BOOT, 1)));
        sale.buy(boots("order", 3));
        sale.refund(first);
        sale.markHandled("mail", lastEvent());
        sale.refund(Refund.of("second", "order", List.of(new OrderLine(BOOT, 1))));

        trimUntil(2);

        sale.updateRules(SaleRules.none().withRetention(ofDays(1)));
        assertThat(sale.refund(first)).isEqualTo(repeated(ACCEPTED, SOLD));
        assertLevel(BOOT, 9, 0, 1);
        assertThat(sale.reconcile().consistent()).isTrue();
    }

    @Test
    void theIdsOfThousandsOfRefundsOfOneOrderGoInSteps() {
        sale.adjust("delivery", BOOT, 2_000);
        sale.buy(boots("order", 2_000));
        atOnce(ids("refund", 1_500), id -> sale.refundAsync(Refund.of(id, "order", List.of(new OrderLine(BOOT, 1)))));

        trimUntil(0);

        eventually(() -> {
            assertThat(sale.stock(BOOT).sold()).isEqualTo(500);
            assertThat(onPart("EXISTS", "notes")).isEmpty();
        });
    }

    @Test
    void aGroupThatIsBehindHoldsUpOnlyWhatItLacks() {
        sale.buy(boots("handled", 1));
        sale.markHandled("mail", lastEvent());
        sale.buy(boots("waiting", 1));

        trimUntil(2);
        assertThat(states()).containsOnlyKeys("waiting");
        assertThat(sale.trimmedAt()).contains(events().get(0).time());

        sale.removeGroup("mail");
        trimUntil(0);
        assertThat(states()).isEmpty();
    }

    @Test
    void aFailingEventStaysUntilItHasBeenHandled() {
        sale.buy(boots("good", 1));
        sale.buy(boots("bad", 1));
        sale.buy(boots("behind it", 1));
        closeLater(sale.consume("mail", event -> assertThat(event.toString()).doesNotContain("bad")));
        eventually(() -> assertThat(sale.failingGroups()).containsEntry("mail", 1L));

        trimUntil(3);

        assertThat(states()).containsOnlyKeys("bad", "behind it");
        assertThat(sale.failingEvents("mail", 1)).hasSize(1);
    }

    @Test
    void nothingYoungerThanTheRetentionLeaves() {
        sale.updateRules(SaleRules.none().withRetention(ofDays(1)));
        sale.buy(boots("order", 1));
        letPass(ofMillis(100));
        assertThat(sale.buy(boots("order", 1))).isEqualTo(repeated(ACCEPTED, SOLD));
        assertThat(events().get(0)).isInstanceOf(SaleEvent.Created.class);
        assertThat(sale.trimmedAt()).isEmpty();
    }

    @Test
    void aRealLossIsStillNoticed() {
        sale.buy(boots("old", 1));
        forgetAll();
        StoredSale stored = new StoredSale(primaries().get(0), name);
        stored.save();
        sale.buy(boots("lost", 1));
        stored.goBack();
        assertSuspended(sale, "a client has seen");
    }

    @Test
    void aCountMustLieWithinTheHistoryThatIsKept() {
        Instant counted = redisTime();
        letPass(Duration.ZERO);
        sale.buy(boots("since", 4));
        sale.recount("applied", Map.of(HAT, 3L), counted);
        forgetAll();

        assertThatThrownBy(() -> sale.recount("late", Map.of(BOOT, 10L), counted))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("older than the history");
        assertThat(sale.recount("applied", Map.of(HAT, 3L), counted).unchanged())
                .containsExactly(HAT);
        assertLevel(BOOT, 6, 0, 4);
        assertThat(onPart("HKEYS", "notes")).isEqualTo("c" + HAT);
    }

    /** The late copy is one that the network held back. The client has had its answer from a second copy. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCopyThatArrivesAfterItsOrderHasLeftIsNotApplied(boolean retentionIsThenLifted) throws Exception {
        FaultProxy network = closeLater(FaultProxy.to(primaries().get(0).port()));
        Sale distant =
                closeLater(DEFAULTS.connect(Latchkey.builder(network.url()))).sale(name);
        sale.updateRules(SaleRules.none().withRetention(ofDays(1)));
        distant.confirm("gives the client a time");
        Interception late = network.holdRequest("order-1");
        CompletableFuture<Outcome> call = distant.buyAsync(boots("order-1", 1));
        late.awaitCaught(PATIENCE);
        network.cut();
        assertThat(resultOf(call).accepted()).isTrue();
        trimUntil(0);
        if (retentionIsThenLifted) {
            sale.updateRules(SaleRules.none());
        }

        late.release();
        late.awaitAnswered(PATIENCE);

        assertLevel(BOOT, 9, 0, 1);
    }

    @Test
    void aResendAfterAnOutageLongerThanTheRetentionIsUnknownAndNotApplied() throws Exception {
        FaultProxy network = closeLater(FaultProxy.to(primaries().get(0).port()));
        Sale distant = closeLater(DEFAULTS.withTimeout(PATIENCE).connect(Latchkey.builder(network.url())))
                .sale(name);
        sale.updateRules(SaleRules.none().withRetention(ofDays(1)));
        distant.confirm("gives the client a time");
        network.refuse();
        network.dropReply("order-1");
        CompletableFuture<Outcome> call = distant.buyAsync(boots("order-1", 1));
        eventually(() -> assertThat(sale.order("order-1")).isPresent());
        trimUntil(0);

        network.heal();

        assertThat(Failures.of(call))
                .isInstanceOf(OutcomeUnknownException.class)
                .hasMessageContaining("retention");
        assertLevel(BOOT, 9, 0, 1);
    }

    @Test
    void aCallThatWasOnlyDelayedIsNotSentAgainAsANewOne() throws Exception {
        FaultProxy network = closeLater(FaultProxy.to(primaries().get(0).port()));
        Sale distant = closeLater(DEFAULTS.withTimeout(PATIENCE).connect(Latchkey.builder(network.url())))
                .sale(name);
        distant.confirm("loads the script");
        Interception late = network.holdRequest("order-1");
        CompletableFuture<Outcome> call = distant.buyAsync(boots("order-1", 1));
        late.awaitCaught(PATIENCE);
        sale.buy(boots("order-1", 1));
        trimUntil(0);

        late.release();

        unlessStalled(() -> assertThat(Failures.of(call)).isInstanceOf(OutcomeUnknownException.class));
        assertLevel(BOOT, 9, 0, 1);
    }

    @Test
    void aNewClientsFirstOrderIsTaken() {
        forgetAll();
        assertThat(otherServer().buy(boots("first", 1))).isEqualTo(accepted(SOLD));
    }

    @Test
    void theRetentionIsAtLeastASecond() {
        assertThatThrownBy(() -> SaleRules.none().withRetention(ofMillis(999)))
                .isInstanceOf(IllegalArgumentException.class);
        sale.updateRules(FORGETS.withBuyerLimit(2));
        assertThat(sale.info().rules())
                .isEqualTo(SaleRules.none().withBuyerLimit(2).withRetention(RETENTION))
                .isNotEqualTo(SaleRules.none().withBuyerLimit(2));
    }

    /** Lets everything so far grow old and go, and then keeps what comes next. */
    private void forgetAll() {
        trimUntil(0);
        sale.updateRules(SaleRules.none().withRetention(ofDays(1)));
    }

    /** Sets the retention, and reads until the stream has only this many events after its anchor. */
    private void trimUntil(int events) {
        sale.updateRules(FORGETS);
        letPass(RETENTION.plusMillis(1));
        eventually(() -> {
            sale.overview();
            assertThat(onPart("XLEN", "events")).isEqualTo(Integer.toString(events + 1));
        });
    }
}

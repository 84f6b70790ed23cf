package dev.latchkey.stock;

import static dev.latchkey.stock.Carts.lines;
import static dev.latchkey.stock.OrderState.HELD;
import static dev.latchkey.stock.OrderState.SOLD;
import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.TestDatabase;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.Failures;
import dev.latchkey.testing.SingleServer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What suspends a sale, what it does while suspended, and how that ends. */
abstract class SuspensionContract extends StockFixture {
    private final LocalRedis redis = primaries().get(0);
    private final StoredSale stored = new StoredSale(redis, name);

    SuspensionContract() {
        super(SingleServer.start());
    }

    @Test
    void aLateClientSuspendsTheSaleAfterNewOrdersHaveOvertakenItsSequenceNumber() {
        loseAnOrder();
        Sale newcomer = otherServer();
        assertThat(atOnce(ids("since", 5), id -> newcomer.buyAsync(boots(id, 1))))
                .allMatch(Outcome::accepted);

        assertSuspended(sale, "a client has seen 4 of its events, and Redis has only 3");
        assertSuspended(newcomer, "a client has seen");
    }

    @Test
    void aLossIsNoticedWithoutAChangeOfServerToo() {
        sale.buy(boots("lost", 1));

        onPart("XDEL", "events", events(SaleEvent.Bought.class).get(0).id());

        assertSuspended(sale, "a client has seen 4 of its events, and Redis has only 3");
    }

    @ParameterizedTest
    @FieldSource("dev.latchkey.stock.StoredSale#PARTS")
    void aMissingKeySuspendsTheSaleAndResumeDoesNotHideIt(String part) {
        sale.buy(boots("sold", 1));
        sale.reserve(boots("held", 1), HOLD);
        sale.adjust("delivery", HAT, 1);

        stored.lose(List.of(part));

        Sale newcomer = otherServer();
        assertThatThrownBy(() -> newcomer.buy(boots("sold", 1))).isInstanceOf(SaleSuspendedException.class);
        assertSuspended(newcomer, "(" + part + ")");
        assertResumeNamesRecover(newcomer);
        newcomer.pause();
        assertThatThrownBy(() -> newcomer.load(Map.of(BOOT, 10L))).isInstanceOf(SaleSuspendedException.class);
        assertResumeNamesRecover(newcomer);
        assertSuspended(sale, part);
    }

    /** Without these, a refund would be paid twice, a barred order sold, or a limit forgotten. */
    @ParameterizedTest
    @ValueSource(strings = {"refund", "bar", "recount", "group"})
    void aMissingKeyThatOnlySomeSalesHaveSuspendsThemToo(String cause) {
        sale.buy(boots("sold", 2));
        sale.reserve(boots("expired", 1), HOLD);
        runOut(List.of("expired"));
        sale.confirmIfAvailable("sold");
        switch (cause) {
            case "refund" -> sale.refund(Refund.of("r", "sold", lines(BOOT, 1)));
            case "bar" -> sale.cancel("expired");
            case "recount" -> sale.recount("night", Map.of(HAT, 4L), aMomentOfQuiet());
            default -> sale.limitGroup("winter", 2, List.of(BOOT));
        }
        String part = cause.equals("group") ? "groups" : "notes";

        stored.lose(List.of(part));

        assertSuspended(otherServer(), "(" + part + ")");
        assertResumeNamesRecover(sale);
    }

    @Test
    void aSaleThatRedisEvictsKeyByKeyNeverDeductsARepeatedIdAgain() {
        sale.buy(boots("sold", 1));
        redis.call("CONFIG", "SET", "maxmemory-policy", "allkeys-random");
        long limit = Long.parseLong(redis.info("memory").get("used_memory")) + 500_000;
        redis.call("CONFIG", "SET", "maxmemory", Long.toString(limit));
        eventually(() -> assertThat(client.protection().missing())
                .singleElement()
                .asString()
                .contains("allkeys-random"));

        Set<Class<?>> refusals = new HashSet<>();
        for (int page = 0; !refusals.contains(NoSuchSaleException.class); page++) {
            redis.call("SET", "page " + page, "x".repeat(4_000));
            try {
                assertThat(sale.buy(boots("sold", 1)).repeat()).isTrue();
            } catch (SaleSuspendedException | NoSuchSaleException e) {
                refusals.add(e.getClass());
            }
        }

        assertThat(refusals).contains(SaleSuspendedException.class);
    }

    @Test
    void aLevelThatIsLostDoesNotReadAsAMisspeltSku() {
        stored.lose(List.of("levels"));

        assertThatThrownBy(() -> sale.stock(BOOT)).isInstanceOf(SaleSuspendedException.class);
        assertThatThrownBy(() -> sale.stock(List.of(BOOT))).isInstanceOf(SaleSuspendedException.class);
    }

    @Test
    void keysThatASaleHasEmptiedOrNeverHadAreNotMissing() {
        sale.reserve(boots("a", 1), HOLD);
        sale.confirm("a");
        sale.refund("a");
        sale.limitGroup("winter", 2, List.of(BOOT));
        sale.limitGroup("winter", 2, List.of());
        sale.adjust("flood", HAT, -5);
        sale.adjust("delivery", HAT, 5);
        Sale empty = client.createSale("empty", SaleRules.none());

        assertThat(client.suspendedSales()).isEmpty();
        assertThat(empty.cancel("early").accepted()).isTrue();
        assertThat(sale.buy(boots("b", 1)).accepted()).isTrue();
    }

    @Test
    void orderCallsThrowAndChangeNothingWhileReadsWork() {
        sale.buy(boots("sold", 1));
        sale.reserve(boots("held", 2), HOLD);
        List<SaleEvent> before = events();
        client.createSale("bystander", SaleRules.none());
        loseAnOrder();
        runOut(List.of("held"));

        List<ThrowingCallable> orderCalls = List.of(
                () -> sale.buy(boots("new", 1)),
                () -> sale.buy(boots("sold", 1)),
                () -> sale.reserve(boots("new", 1), HOLD),
                () -> sale.confirm("held"),
                () -> sale.cancel("held"),
                () -> sale.refund("sold"),
                () -> sale.amend("held", 1, lines(BOOT, 1)),
                () -> sale.extend("held", HOLD),
                () -> sale.confirmIfAvailable("held"),
                () -> sale.refund(Refund.of("r", "sold", lines(BOOT, 1))),
                () -> sale.recount("night", Map.of(BOOT, 1L), redisTime()),
                () -> sale.adjust("delivery", BOOT, 1));
        assertThat(orderCalls)
                .allSatisfy(call -> assertThatThrownBy(call)
                        .isInstanceOf(SaleSuspendedException.class)
                        .hasMessageContainingAll(name, "a client has seen", "recover"));
        assertThat(Failures.of(sale.buyAsync(boots("new", 1)))).isInstanceOf(SaleSuspendedException.class);

        assertLevel(BOOT, 7, 2, 1);
        assertThat(states()).isEqualTo(Map.of("sold", SOLD, "held", HELD));
        assertThat(events()).isEqualTo(before);
        assertBooksAgree();
        assertThat(client.suspendedSales())
                .isEqualTo(Map.of(name, sale.info().suspensionReason().orElseThrow()));
    }

    @Test
    void everyDeadlineMovesOnceByTheLengthOfTheSuspensionAndTheLedgerFollows() {
        SqlLedger ledger = closeLater(TestDatabase.h2()).newLedger();
        sale.load(Map.of("SOCK", 1_100L));
        atOnce(ids("held", 1_100), id -> sale.reserveAsync(Order.of(id, "bob", "SOCK", 1), HOLD));
        Map<String, Instant> before = deadlines();
        ledger.catchUp(sale);
        Instant start = redisTime();
        loseAnOrder();
        assertSuspended(sale, "a client has seen");
        ledger.catchUp(sale);
        letPass(ofMillis(200));

        sale.resume();

        List<SaleEvent.HoldsExtended> extensions = events(SaleEvent.HoldsExtended.class);
        assertThat(extensions).hasSize(1);
        Duration by = extensions.get(0).by();
        assertThat(by).isBetween(ofMillis(200), Duration.between(start, redisTime()));
        before.replaceAll((id, deadline) -> deadline.plus(by));
        assertThat(deadlines()).hasSize(1_100).isEqualTo(before);
        ledger.catchUp(sale);
        List<OrderRecord> unrecorded = new ArrayList<>();
        ledger.forEachUnrecorded(sale, unrecorded::add);
        assertThat(unrecorded).isEmpty();
    }

    @Test
    void anAcceptedLossNeverSuspendsAgainButTheNextLossDoes() {
        Sale late = otherServer();
        stored.save();
        sale.buy(boots("lost", 1));
        late.buy(boots("lost too", 1));
        stored.goBack();
        assertSuspended(sale, "a client has seen");

        sale.resume();

        assertThat(late.buy(boots("a", 1))).isEqualTo(accepted(SOLD));
        assertThat(sale.buy(boots("b", 1))).isEqualTo(accepted(SOLD));
        assertThat(sale.info().suspensionReason()).isEmpty();
        loseAnOrder();
        assertSuspended(sale, "a client has seen");
    }

    @Test
    void pausingOrEndingDoesNotLiftASuspensionAndAnEndOutlastsIt() {
        sale.reserve(boots("held", 1), HOLD);
        loseAnOrder();
        sale.pause();
        sale.updateRules(SaleRules.none().withBuyerLimit(9));
        sale.end();
        assertSuspended(sale, "a client has seen");

        sale.resume();

        assertThat(sale.info().status()).isEqualTo(SaleStatus.ENDED);
        assertThat(sale.confirm("held")).isEqualTo(accepted(SOLD));
    }

    @Test
    void resumeAcceptsNoLossThatHappensDuringTheCall() throws Exception {
        FaultProxy network = closeLater(FaultProxy.to(redis.port()));
        Sale distant =
                closeLater(DEFAULTS.connect(Latchkey.builder(network.url()))).sale(name);
        distant.pause();
        Interception opening = network.holdRequest("$4\r\nopen\r\n");
        Background<Void> resuming = Background.run(distant::resume);
        opening.awaitCaught(PATIENCE);
        stored.save();
        sale.adjust("lost", BOOT, -1);
        stored.goBack();
        assertSuspended(sale, "a client has seen");

        opening.release();
        resuming.result();

        assertSuspended(sale, "a client has seen");
    }

    @Test
    void resumeUnlessSuspendedAcceptsNoLoss() {
        sale.pause();
        sale.resumeUnlessSuspended();
        assertThat(sale.info().status()).isEqualTo(SaleStatus.OPEN);
        loseAnOrder();

        assertThatThrownBy(sale::resumeUnlessSuspended).isInstanceOf(SaleSuspendedException.class);

        assertSuspended(sale, "a client has seen");
    }

    /** The suspension raises the revision to just the one that the lost pause had. */
    @Test
    void resumeUnlessSuspendedNoticesTheLossOfThePauseThatItSaw() throws Exception {
        FaultProxy network = closeLater(FaultProxy.to(redis.port()));
        Sale distant =
                closeLater(DEFAULTS.connect(Latchkey.builder(network.url()))).sale(name);
        stored.save();
        distant.pause();
        Interception opening = network.holdRequest("$4\r\nopen\r\n");
        Background<Throwable> resuming = Background.call(() -> catchThrowable(distant::resumeUnlessSuspended));
        opening.awaitCaught(PATIENCE);

        stored.goBack();
        opening.release();

        assertThat(resuming.result()).isInstanceOf(SaleSuspendedException.class);
    }

    @Test
    void resumeRefusesWithALedgerThatKnowsMoreWhetherOrNotItHasLooked() {
        SqlLedger ledger = closeLater(TestDatabase.h2()).newLedger();
        ledger.catchUp(sale);
        stored.save();
        sale.buy(boots("lost", 1));
        ledger.catchUp(sale);
        stored.goBack();

        assertResumeNamesRecover(sale);
        assertThat(ledger.status(sale).state()).isEqualTo(LedgerStatus.State.EVENTS_LOST);
        assertThatThrownBy(sale::resume).hasMessageContainingAll("has orders", "recover");
        assertSuspended(sale, "a client has seen");
    }

    @Test
    void resumeAcceptsOnceAFollowerHasFoundThatItKnowsNoMore() {
        SqlLedger ledger = closeLater(TestDatabase.h2()).newLedger();
        ledger.catchUp(sale);
        loseAnOrder();
        assertSuspended(sale, "a client has seen");
        closeLater(ledger.follow(otherServer()));

        sale.resume();

        assertThat(sale.buy(boots("a", 1))).isEqualTo(accepted(SOLD));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPurgedNameCanBeReusedAlthoughAnIdleClientRemembersIt(boolean asksInBetween) {
        Sale idle = otherServer();
        idle.buy(boots("old", 1));
        sale.end();
        sale.purge();
        if (asksInBetween) {
            assertThatThrownBy(idle::info).isInstanceOf(NoSuchSaleException.class);
        }

        client.createSale(name, SaleRules.none()).load(Map.of(BOOT, 1L));

        assertThat(idle.buy(boots("old", 1))).isEqualTo(accepted(SOLD));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLostSaleThatIsCreatedAgainIsSuspended(boolean noticedBefore) {
        sale.buy(boots("sold", 10));
        stored.loseAll();
        if (noticedBefore) {
            assertThatThrownBy(sale::info).isInstanceOf(NoSuchSaleException.class);
        }

        Sale again = newStockClient(DEFAULTS).createSale(name, SaleRules.none());
        again.load(Map.of(BOOT, 10L, HAT, 5L, "SOCK", 1L, "SCARF", 1L));

        assertSuspended(noticedBefore ? again : sale, noticedBefore ? "lost an earlier sale" : "a client has seen");
    }

    @Test
    void aSaleCreatedAgainAfterALedgerHasReportedItsLossCannotBeResumed() {
        SqlLedger ledger = closeLater(TestDatabase.h2()).newLedger();
        ledger.catchUp(sale);
        stored.loseAll();
        assertThat(ledger.status(otherServer()).state()).isEqualTo(LedgerStatus.State.SALE_MISSING);

        Sale again = newStockClient(DEFAULTS).createSale(name, SaleRules.none());

        assertSuspended(again, "lost an earlier sale");
        assertResumeNamesRecover(again);
    }

    @Test
    void theNoteOfAPurgeHasNoTtlWhereThatWouldGetItEvicted() {
        redis.call("CONFIG", "SET", "maxmemory", "100mb");
        redis.call("CONFIG", "SET", "maxmemory-policy", "volatile-lru");
        sale.end();

        otherServer().purge();

        assertThat(onKeys("PTTL", "*:gone:" + name)).containsExactly("-1");
    }

    /** The replica has itself restarted and keeps no append-only file, but its data came from the primary. */
    @Test
    @Tag("full")
    void aPromotionAloneNeverSuspends() {
        sale.buy(boots("before", 1));
        LocalRedis replica = closeLater(Replicas.of(redis));
        replica.restart();
        Replicas.awaitInStep(redis, replica);
        redis.kill();

        replica.call("REPLICAOF", "NO", "ONE");

        Sale promoted =
                closeLater(DEFAULTS.connect(Latchkey.builder(replica.url()))).sale(name);
        assertThat(promoted.buy(boots("after", 1))).isEqualTo(accepted(SOLD));
        assertThat(promoted.stock(BOOT).sold()).isEqualTo(2);
    }

    /** Only {@link #client} knows of the order. */
    private void loseAnOrder() {
        stored.save();
        assertThat(sale.buy(boots("lost", 1)).accepted()).isTrue();
        stored.goBack();
    }

    private Map<String, Instant> deadlines() {
        return all(sale::orders, 1000).stream()
                .collect(Collectors.toMap(
                        OrderRecord::id, order -> order.expiresAt().orElseThrow()));
    }

    private static void assertResumeNamesRecover(Sale view) {
        assertThatThrownBy(view::resume)
                .isInstanceOf(SaleConflictException.class)
                .hasMessageContaining("Run recover");
    }
}

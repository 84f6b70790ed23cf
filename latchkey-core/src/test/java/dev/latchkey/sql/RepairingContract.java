package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.localredis.Interception;
import dev.latchkey.stock.LoadResult;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StoredSale;
import dev.latchkey.testing.Background;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The losses that {@code recover} mends, and what becomes of the sale's readers. */
abstract class RepairingContract extends LossFixture {
    RepairingContract(Dialect dialect) {
        super(dialect);
    }

    @Test
    void aLostTailComesBackBesideWhatWasSoldSinceAndNoWitnessSuspendsItAgain() throws Exception {
        buy("kept");
        Sale view = diverge(sale, SqlFixture::tradeInEveryWay, since -> since.buy(boots("since", 1)));
        Instant deadline = Instant.now().plus(HOUR);

        assertThat(recover(view)).isEqualTo(new Recovery(true, true, 7, 1, 0, List.of()));

        assertThat(sale.info().status()).isEqualTo(SaleStatus.PAUSED);
        assertThat(sale.order("held").orElseThrow().expiresAt().orElseThrow())
                .isBetween(deadline.minus(PATIENCE), deadline.plus(PATIENCE));
        sale.resume();
        assertThat(sale.buy(boots("too many", 5)).status()).isEqualTo(Outcome.Status.SOLD_OUT);
        assertThat(sale.buy(boots("the rest", 4)).accepted()).isTrue();
        assertThat(sale.confirm("held").accepted()).isTrue();
        ledger.catchUp(sale);
        assertAllRecorded();
    }

    @Test
    void aWhollyLostSaleComesBack() throws Exception {
        Contents before = tradeUnderALimit(sale);
        ledger.catchUp(sale);
        redis.call("FLUSHALL");

        assertThat(recover(sale)).isEqualTo(new Recovery(true, true, 7, 0, 0, List.of()));

        assertThat(client.sales()).containsExactly(name);
        assertGoesOnFrom(before, sale);
    }

    @Test
    void onlyAPurgedSaleIsSetAsideAndTheNextOfItsNameIsRecorded() throws Exception {
        sale.buy(boots("old", 7));
        sale.end();
        ledger.catchUp(sale);
        assertThat(ledger.setAsidePurged(sale)).isEmpty();
        sale.purge();

        String past = ledger.setAsidePurged(sale).orElseThrow();

        assertThat(past).isEqualTo(name + "@" + sale.purgedAt().orElseThrow());
        assertThat(ledger.order(past, "old")).isPresent();
        Sale again = client.createSale(name, SaleRules.none());
        again.end();
        ledger.catchUp(again);
        assertThat(ledger.setAsidePurged(again))
                .as("a later sale, whose name was once purged")
                .isEmpty();
        redis.call("FLUSHALL");
        assertThat(ledger.setAsidePurged(again)).as("a lost sale").isEmpty();
        assertThat(ledger.sales()).containsExactly(past, name);
    }

    @Test
    void aSaleThatWasPurgedBeforeTheLedgerSawItEndIsNotLost() {
        SqlLedger slow = ledger.withGroup("given up");
        slow.catchUp(sale);
        sale.removeGroup("given up");
        sale.end();
        sale.purge();

        assertThat(slow.status(sale).state()).isEqualTo(LedgerStatus.State.PURGED);
        assertThat(slow.recover(sale).needed()).isFalse();
        assertThat(slow.setAsidePurged(sale)).isPresent();
    }

    @Test
    void aLostSaleThatWasCreatedAgainAndSoldOnIsJoinedWithItsPast() throws Exception {
        sale.buy(boots("old", 7));
        ledger.catchUp(sale);
        stored.loseAll();
        Sale again = newcomer.createSale(name, SaleRules.none());
        again.load(Map.of("boot", 10L, "hat", 10L));
        again.buy(boots("fits", 3));
        again.buy(boots("oversold", 2));
        assertThat(ledger.status(again).state()).isEqualTo(LedgerStatus.State.DIFFERENT_SALE);
        assertThat(again.info().status()).isEqualTo(SaleStatus.SUSPENDED);

        assertThat(displaced(recover(again))).containsExactly("oversold SOLD OVERSOLD");

        assertThat(states(sale)).containsExactly("fits SOLD", "old SOLD", "oversold REFUNDED");
        assertThat(sale.info().status()).isEqualTo(SaleStatus.PAUSED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void eachMissingKeyIsMadeAgain(boolean recorded) throws Exception {
        for (String part : StoredSale.PARTS) {
            assertMended(List.of(part), recorded);
        }
    }

    /** With an empty ledger, a key that is lost together with the events may have had the only other copy. */
    @Tag("full")
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void eachPairOfMissingKeysIsMadeAgain(boolean recorded) throws Exception {
        for (String one : StoredSale.PARTS) {
            for (String other : StoredSale.PARTS.subList(StoredSale.PARTS.indexOf(one) + 1, StoredSale.PARTS.size())) {
                boolean withEvents = other.equals("events");
                boolean mendable = recorded || !withEvents || one.equals("skus") || one.equals("buyers");
                // The other pairs differ only in what happens in Redis, so one database is enough for them.
                if (mendable && (withEvents || dialect == Dialect.H2)) {
                    assertMended(List.of(one, other), recorded);
                }
            }
        }
    }

    @Test
    @Tag("full")
    void aLargeLossIsMendedInSteps() throws Exception {
        sellSocks("kept", 300);
        Sale view = diverge(sale, lost -> holdSocks(lost, "lost"), since -> holdSocks(since, "since"));

        assertThat(recover(view)).isEqualTo(new Recovery(true, true, 1_050, 1_050, 0, List.of()));

        assertThat(view.stock("sock").held()).isEqualTo(2_100);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void eventsThatOnlyAClientHasSeenAreCountedAsMissing(boolean whole) throws Exception {
        stored.save();
        buy("recorded");
        ledger.catchUp(sale);
        buy("unrecorded");
        buy("unrecorded too");
        if (whole) {
            stored.loseAll();
        } else {
            stored.goBack();
            IntStream.range(0, 5).forEach(i -> newcomer.sale(name).buy(boots("since" + i, 1)));
        }

        assertThat(recover(sale).missingEvents()).isEqualTo(2);

        assertThat(sale.order("recorded")).isPresent();
        assertThat(ledger.recover(newcomer.sale(name)).missingEvents())
                .as("for a caller who missed the first report")
                .isEqualTo(2);
        sale.resume();
        assertThat(ledger.recover(sale).missingEvents()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anOrderWhoseReplyIsLostAlongWithItIsUnknownSinceTheLedgerMayHaveIt(boolean whole) throws Exception {
        Sale distant = connect(network.url()).sale(name);
        distant.buy(boots("kept", 1));
        stored.save();
        network.refuse();
        Interception reply = network.dropReply("in doubt");
        Background<Outcome> buying = Background.call(() -> distant.buy(boots("in doubt", 1)));
        reply.awaitCaught(PATIENCE);
        ledger.catchUp(sale);
        if (whole) {
            stored.loseAll();
        } else {
            stored.goBack();
        }
        assertThat(ledger.status(sale).state().isLoss()).isTrue();

        network.heal();

        assertThatThrownBy(buying::result).hasCauseInstanceOf(OutcomeUnknownException.class);
        recover(sale);
        assertThat(states(sale)).containsExactly("in doubt SOLD", "kept SOLD");
    }

    @Test
    void aLoadWhoseReplyIsLostAlongWithItIsUnknownToo() throws Exception {
        Sale distant = connect(network.url()).sale(name);
        distant.load(Map.of("kept", 1L));
        network.refuse();
        Interception reply = network.dropReply("in doubt");
        Background<LoadResult> loading = Background.call(() -> distant.load(Map.of("in doubt", 3L)));
        reply.awaitCaught(PATIENCE);
        ledger.catchUp(sale);
        stored.loseAll();

        network.heal();

        assertThatThrownBy(loading::result).hasCauseInstanceOf(OutcomeUnknownException.class);
        recover(sale);
        assertThat(sale.stock("in doubt").total()).isEqualTo(3);
    }

    @Test
    void anEndedSaleThatAClientFindsGoneWasNotPurged() throws Exception {
        buy("recorded");
        sale.end();
        ledger.catchUp(sale);
        sale.refund("recorded");
        stored.loseAll();

        assertStopped(LedgerStatus.State.SALE_MISSING);
        assertThat(recover(sale).missingEvents()).isOne();

        assertThat(sale.info().status()).isEqualTo(SaleStatus.ENDED);
        assertThat(sale.refund("recorded").accepted()).isTrue();
    }

    @Test
    void renamingALostSaleInTheLedgerLetsARecoveryOpenANewOneOfItsName() throws Exception {
        buy("old");
        ledger.catchUp(sale);
        stored.loseAll();
        assertStopped(LedgerStatus.State.SALE_MISSING);
        assertThat(ledger.withGroup("shop").status(sale).state().isLoss()).isTrue();
        createSale(name);
        ledger.rename(name, "past");

        ledger.recover(sale);

        assertThat(states(sale)).isEmpty();
        assertWhole(sale);
    }

    @Test
    void aDryRunWritesToNeitherSide() throws Exception {
        Sale view = diverge(sale, lost -> lost.buy(boots("lost", 7)), since -> since.buy(boots("since", 7)));
        List<Object> before = everythingStored();

        Recovery foretold = ledger.previewRecovery(view);

        assertThat(displaced(foretold)).containsExactly("since SOLD OVERSOLD");
        assertThat(everythingStored()).isEqualTo(before);
    }

    @Test
    void aHealthyOrPurgedSaleIsLeftAloneAndANameThatWasReusedIsRefused() {
        buy("old");
        assertThat(ledger.recover(sale)).isEqualTo(new Recovery(false, true, 0, 0, 0, List.of()));
        assertThat(sale.info().status()).isEqualTo(SaleStatus.OPEN);
        sale.end();
        ledger.catchUp(sale);
        sale.purge();
        assertThat(ledger.recover(sale).needed()).isFalse();
        assertThat(client.sales()).isEmpty();

        createSale(name);

        assertThatThrownBy(() -> ledger.recover(sale)).isInstanceOf(SaleConflictException.class);
        buy("new");
        assertThatThrownBy(() -> ledger.recover(client.sale("misspelt"))).isInstanceOf(NoSuchSaleException.class);
    }

    @Test
    void aGroupGoesOnFromItsPlaceAndCanTellRestoredOrdersFromNewOnes() throws Exception {
        buy("kept");
        sale.markHandled("mail", sale.events(Page.FIRST, 4).items().get(3).id());
        Sale view = diverge(sale, lost -> lost.buy(boots("lost", 7)), since -> since.buy(boots("since", 7)));
        Queue<String> seen = new ConcurrentLinkedQueue<>();
        closeLater(view.consume("mail", event -> {
            if (event instanceof SaleEvent.OrderEvent change) {
                seen.add(event.getClass().getSimpleName() + " " + change.order().id() + " "
                        + change.from().map(OrderState::name).orElse("new") + " " + change.to());
            }
        }));
        closeLater(ledger.follow(view));

        ledger.recover(view);
        view.resume();
        view.buy(boots("afterwards", 1));

        eventually(() -> assertThat(seen)
                .containsExactlyInAnyOrder(
                        "Bought since new SOLD",
                        "Restored since SOLD REFUNDED",
                        "Restored lost new SOLD",
                        "Bought afterwards new SOLD"));
        awaitCaughtUp();
        assertAllRecorded();
    }

    @Test
    void ordersThatAreLostWithTheirEventsAndWereNotRecordedAreReportedAsMissing() {
        ledger.catchUp(sale);
        buy("unrecorded");
        stored.lose(List.of("orders", "events"));

        assertThat(ledger.recover(newcomer.sale(name)).missingEvents()).isPositive();
    }

    @Test
    void aSaleWithoutItsEventsCannotBePurgedUntilItIsRecovered() throws Exception {
        ledger.catchUp(sale);
        buy("unrecorded");
        sale.end();
        stored.lose(List.of("events"));
        assertThatThrownBy(sale::purge)
                .isInstanceOf(SaleConflictException.class)
                .hasMessageContaining("recover");

        recover(sale);

        assertThat(orderIds()).containsExactly("unrecorded");
        sale.purge();
    }

    @Test
    void aRecoveryThatRedisLosesIsRunAgainAndWhatItDisplacedStaysDisplaced() throws Exception {
        Sale view = diverge(sale, lost -> lost.buy(boots("lost", 7)), since -> since.buy(boots("since", 7)));
        stored.save();
        ledger.recover(view);
        view.resume();
        view.adjust("delivery", "boot", 100);
        ledger.catchUp(view);
        stored.goBack();

        assertThat(displaced(ledger.recover(view))).containsExactly("since SOLD OVERSOLD");

        assertThat(states(view)).containsExactly("lost SOLD", "since REFUNDED");
        assertThat(view.stock("boot").total()).isEqualTo(110);
        assertThat(ledger.compare(view).differences()).isEmpty();
    }

    @Test
    void aFullRedisDoesNotStopARecovery() throws Exception {
        Sale view = diverge(sale, SqlFixture::tradeInEveryWay, since -> since.buy(boots("since", 1)));
        Sale gone = nextSale();
        ledger.catchUp(gone);
        stored(gone).loseAll();
        redis.call("CONFIG", "SET", "maxmemory", "1");

        assertThat(recover(view).fromLedger()).isEqualTo(7);
        recover(gone);

        assertThat(gone.info().total()).isEqualTo(20);
    }

    private void assertMended(List<String> parts, boolean recorded) throws SQLException {
        Sale damaged = createSale("without " + String.join(" and ", parts));
        Contents before = tradeUnderALimit(damaged);
        if (recorded) {
            ledger.catchUp(damaged);
        }
        stored(damaged).lose(parts);

        try {
            Recovery recovery = ledger.recover(damaged);

            assertThat(recovery)
                    .extracting(Recovery::needed, Recovery::wasOpen, Recovery::missingEvents, Recovery::displaced)
                    .containsExactly(true, true, 0L, List.of());
            assertWhole(damaged);
            assertGoesOnFrom(before, damaged);
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError(damaged.name() + ": " + e.getMessage(), e);
        }
    }

    private static Contents tradeUnderALimit(Sale traded) {
        traded.updateRules(SaleRules.none().withBuyerLimit(4));
        tradeInEveryWay(traded);
        return Contents.of(traded);
    }

    /** Tries what only the adjustments, the buyers' counts and the deadlines can show. */
    private static void assertGoesOnFrom(Contents before, Sale mended) {
        assertThat(Contents.of(mended)).isEqualTo(before);
        mended.resume();
        assertThat(mended.adjust("delivery", "hat", 5).repeat()).isTrue();
        assertThat(mended.buy(boots("past ann's limit", 2)).status()).isEqualTo(Outcome.Status.BUYER_LIMIT);
        assertThat(mended.buy(boots("within it", 1)).accepted()).isTrue();
        assertThat(mended.order("held").orElseThrow().expiresAt().orElseThrow())
                .isAfter(Instant.now().plus(HOUR.dividedBy(2)));
    }

    private static void holdSocks(Sale side, String prefix) {
        assertThat(IntStream.range(0, 1_050)
                        .mapToObj(i -> side.reserveAsync(Order.of(prefix + i, "bob", "sock", 1), HOUR))
                        .toList())
                .allMatch(outcome -> outcome.join().accepted());
    }

    private List<Object> everythingStored() throws SQLException {
        List<Object> all = new ArrayList<>(List.of(redis.info("persistence").get("rdb_changes_since_last_save")));
        for (String table : List.of("sales", "levels", "orders", "displaced_orders")) {
            all.add(database.rows("SELECT * FROM latchkey_" + table));
        }
        return all;
    }
}

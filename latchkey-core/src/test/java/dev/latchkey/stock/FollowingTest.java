package dev.latchkey.stock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.testing.Failures;
import dev.latchkey.testing.SingleServer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Readers that keep their own cursor: they miss nothing, or are told. */
@Execution(CONCURRENT)
class FollowingTest extends StockFixture {
    private final StoredSale stored = new StoredSale(primaries().get(0), name);

    FollowingTest() {
        super(SingleServer.start());
    }

    @Test
    void readingAfterEachPageGivesEveryEventOnceAlsoInsidePacks() {
        sale.adjust("restock", BOOT, 1000);
        atOnce(ids("a", 450), id -> sale.buyAsync(boots(id, 1)));

        for (int limit : List.of(7, 300)) {
            List<SaleEvent> seen = new ArrayList<>();
            Page<SaleEvent> page = sale.eventsAfter(Page.FIRST, limit);
            for (; page.next().isPresent(); page = sale.eventsAfter(page.next().get(), limit)) {
                seen.addAll(page.items());
            }
            seen.addAll(page.items());
            assertThat(seen).hasSize(454).isEqualTo(events());
        }
    }

    @Test
    void aTrimmedCursorIsRefusedButAReaderThatIsUpToDateGoesOn() {
        inOneBatch(() -> ids("a", 5).stream()
                        .map(id -> sale.buyAsync(boots(id, 1)))
                        .toList())
                .forEach(CompletableFuture::join);
        List<SaleEvent> events = events();
        String insidePack = events.get(events.size() - 2).id();
        sale.markHandled("reader", insidePack);
        sale.updateRules(SaleRules.none().withRetention(ofSeconds(1)));
        String last = lastEvent();
        trimTo(insidePack);

        assertGone(events.get(events.size() - 4).id(), "retention");
        assertThat(sale.eventsAfter(events.get(events.size() - 3).id(), 10).items())
                .hasSize(3);
        assertThat(sale.eventsAfter(insidePack, 10).items()).hasSize(2);

        sale.removeGroup("reader");
        trimTo(last);

        assertGone(insidePack, "retention");
        assertThat(sale.eventsAfter(last, 10).items()).isEmpty();
        assertThat(sale.events(last, 10).items()).hasSize(1);
        assertThat(sale.eventsAfter(Page.FIRST, 10).items()).hasSize(1);
    }

    @Test
    void aReaderWhoseNextEventIsStillThereGoesOnAlthoughItsOwnWasTrimmed() {
        sale.updateRules(SaleRules.none().withRetention(ofSeconds(1)));
        String cursor = lastEvent();
        trimTo(cursor);
        sale.buy(boots("only", 1));
        String next = lastEvent();
        trimTo(next);

        assertThat(sale.eventsAfter(cursor, 10).items()).containsExactly(new SaleEvent.Bought(next, boots("only", 1)));
        assertThatThrownBy(() -> sale.events(cursor, 10)).isInstanceOf(CursorGoneException.class);
        sale.markHandled("reader", cursor);
        sale.buy(boots("later", 1));
        assertThat(sale.eventsAfter(sale.groupPosition("reader").orElseThrow(), 10)
                        .items())
                .hasSize(2);

        stored.lose(List.of("events"));
        assertThatThrownBy(() -> sale.eventsAfter(cursor, 10)).isInstanceOf(CursorGoneException.class);
    }

    @Test
    void aCursorOfALostSaleIsRefusedAlsoWhileThatIsRebuilt() {
        String last = lastEvent();
        String meta = stored.key("meta");
        stored.loseAll();
        // The first step of a recovery leaves this, and no tombstone.
        stored.redis()
                .call("HSET", meta, "id", "r", "recovery", "r", "status", "rebuilding", "epochs", "", "parts", "");

        assertThatThrownBy(() -> sale.eventsAfter(last, 10))
                .isInstanceOf(CursorGoneException.class)
                .hasMessageContaining("lost the sale");
    }

    @Test
    void aCursorThatAFailoverLostIsRefusedAlthoughLaterEventsHaveComeSince() {
        String kept = lastEvent();
        stored.save();
        sale.buy(boots("lost", 1));
        String lost = lastEvent();
        stored.goBack();
        otherServer().buy(boots("since", 1));

        assertGone(lost, "lost");
        assertThat(sale.eventsAfter(kept, 10).items()).hasSize(1);
    }

    @Test
    void aCursorOfAPurgedSaleIsRefusedAlsoOnceTheNameIsUsedAgain() {
        sale.end();
        String last = lastEvent();
        CompletableFuture<Page<SaleEvent>> waiting = sale.eventsAfterAsync(last, 10, HOLD);
        sale.purge();

        assertThat(Failures.of(waiting)).isInstanceOf(CursorGoneException.class).hasMessageContaining("purged");
        assertThatThrownBy(() -> sale.events(last, 10)).isInstanceOf(NoSuchSaleException.class);
        assertThatThrownBy(() -> client.sale("misspelt").eventsAfter(last, 10)).isInstanceOf(NoSuchSaleException.class);

        letPass(ofMillis(2));
        client.createSale(name, SaleRules.none());
        assertGone(last, "earlier sale");
    }

    @Test
    void aMadeUpCursorIsRefused() {
        Stream.of("1-1", lastEvent() + "77", "999999999999999999-999999999999999999")
                .forEach(cursor -> assertGone(cursor, "never existed"));
    }

    @Test
    void aWaitGetsEachEventWheneverItComes() throws Exception {
        Sale other = otherServer();
        String cursor = lastEvent();
        for (String id : ids("a", 10)) {
            CompletableFuture<Page<SaleEvent>> waiting = sale.eventsAfterAsync(cursor, 10, HOLD);
            other.buy(boots(id, 1));

            List<SaleEvent> events = waiting.get(PATIENCE.toSeconds(), SECONDS).items();
            cursor = events.get(0).id();
            assertThat(events).containsExactly(new SaleEvent.Bought(cursor, boots(id, 1)));
        }
    }

    @Test
    void aWaitExpiresTheHoldsOfASaleThatNobodyElseCalls() throws Exception {
        sale.reserve(boots("held", 1), HOLD);
        CompletableFuture<Page<SaleEvent>> waiting = sale.eventsAfterAsync(lastEvent(), 10, HOLD);

        stored.runOut("held");

        assertThat(waiting.get(PATIENCE.toSeconds(), SECONDS).items())
                .singleElement()
                .isInstanceOf(SaleEvent.Expired.class);
    }

    @Test
    void idleWaitsCallRedisOnlyAsTheyBegin() {
        String last = lastEvent();
        int readers = 200;

        long calls = scriptCalls(() -> Stream.generate(() -> sale.eventsAfterAsync(last, 10, ofSeconds(2)))
                .limit(readers)
                .toList()
                .forEach(waiting -> assertThat(waiting.join().items()).isEmpty()));

        // The monitor's first look at the sale may make each read once more.
        assertThat(calls).isBetween((long) readers, 2L * readers + 50);
    }

    @Test
    void closingTheClientEndsItsWaits() {
        Latchkey closing = newStockClient(DEFAULTS);
        CompletableFuture<Page<SaleEvent>> waiting = closing.sale(name).eventsAfterAsync(lastEvent(), 10, HOLD);
        closing.sale(name).eventsAfterAsync(lastEvent(), 10, ofSeconds(1)).join();

        closing.close();

        assertThat(Failures.of(waiting)).hasMessageContaining("closed");
    }

    @Test
    void advancingMovesOnlyAMarkedGroupAndOnlyForwards() {
        List<SaleEvent> events = events();
        String last = lastEvent();
        stored.redis().call("XGROUP", "CREATE", stored.key("events"), "consumers", "0");

        assertThat(sale.advanceGroup("new", last)).isFalse();
        assertThat(sale.groupPosition("new")).isEmpty();
        assertThat(sale.advanceGroup("consumers", last)).isFalse();
        assertThat(sale.groupPosition("consumers")).contains(Page.FIRST);

        sale.markHandled("mail", Page.FIRST);
        assertThat(sale.advanceGroup("mail", last)).isTrue();
        assertThat(sale.advanceGroup("mail", events.get(0).id())).isTrue();
        assertThatThrownBy(() -> sale.advanceGroup("mail", "9" + last)).isInstanceOf(CursorGoneException.class);
        assertThat(sale.groupPosition("mail")).contains(last);

        sale.removeGroup("mail");
        assertThat(sale.advanceGroup("mail", last)).isFalse();
    }

    @Test
    void advancingNeverMovesAConsumersGroupAlthoughAnOperatorHasSetItsPosition() {
        List<SaleEvent> handled = new CopyOnWriteArrayList<>();
        sale.markHandled("consumers", Page.FIRST);
        try (Subscription ignored = sale.consume("consumers", handled::add)) {
            eventually(() -> assertThat(handled).isEqualTo(events()));
        }
        sale.buy(boots("unseen", 1));

        assertThat(sale.advanceGroup("consumers", lastEvent())).isFalse();
        sale.markHandled("consumers", Page.FIRST);
        assertThat(sale.advanceGroup("consumers", lastEvent())).isFalse();
        assertThat(sale.groupPosition("consumers")).contains(Page.FIRST);
    }

    @Test
    void advancingDoesNotBringBackAGroupThatTheLastReleaseHasRemoved() {
        sale.markHandled("mail", Page.FIRST);
        stored.redis().call("XGROUP", "DESTROY", stored.key("events"), "mail");

        assertThat(sale.advanceGroup("mail", Page.FIRST)).isFalse();
        assertThat(sale.groupPosition("mail")).isEmpty();
    }

    @Test
    void aGroupIsNotReportedAsMadeWhileTheSaleLacksItsEvents() {
        stored.lose(List.of("events"));

        assertThatThrownBy(() -> sale.markHandled("mail", Page.FIRST)).isInstanceOf(SaleSuspendedException.class);
    }

    private void assertGone(String cursor, String reason) {
        List<Runnable> calls = List.of(
                () -> sale.events(cursor, 10),
                () -> sale.eventsAfter(cursor, 10),
                () -> sale.markHandled("late", cursor));
        calls.forEach(call -> assertThatThrownBy(call::run)
                .isInstanceOf(CursorGoneException.class)
                .hasMessageContaining(reason));
        assertThat(Failures.of(sale.eventsAfterAsync(cursor, 10, HOLD))).isInstanceOf(CursorGoneException.class);
        assertThat(sale.groupPosition("late")).isEmpty();
    }

    private void trimTo(String eventId) {
        eventually(() -> {
            sale.overview();
            assertThat(sale.events(Page.FIRST, 1).items().get(0).id()).isEqualTo(eventId);
        });
    }
}

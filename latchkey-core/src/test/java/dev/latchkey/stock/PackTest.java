package dev.latchkey.stock;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.internal.stock.RedisSale;
import dev.latchkey.testing.SingleServer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Events that share a stream entry are still listed, handled, retried and trimmed one by one. */
@Execution(CONCURRENT)
class PackTest extends StockFixture {
    private static final String GROUP = "mail";
    private static final int ORDERS = 60;

    /** The sale's creation, its two loads and a delivery come before the orders. */
    private static final int EARLIER = 4;

    private final Queue<SaleEvent> seen = new ConcurrentLinkedQueue<>();

    /** One entry for the first order, two full packs and a short one. */
    private final List<SaleEvent> events;

    PackTest() {
        super(SingleServer.start());
        sale.adjust("delivery", BOOT, 1_000);
        joined(inOneBatch(() -> IntStream.range(0, ORDERS)
                .mapToObj(i -> i % 7 == 3 ? sale.reserveAsync(order(i), HOLD) : sale.buyAsync(order(i)))
                .toList()));
        events = events();
    }

    private static Order order(int i) {
        return Order.of("o" + i, "买家 " + i, BOOT, i % 5 == 0 ? 2 : 1);
    }

    @Test
    void eachEventHasItsOwnIdInOrderAndAllItsContents() {
        assertThat(onPart("XLEN", "events")).isEqualTo(Integer.toString(EARLIER + 4));
        assertThat(sale.info().events()).isEqualTo(events.size()).isEqualTo(EARLIER + ORDERS);
        assertThat(events).extracting(SaleEvent::id).doesNotHaveDuplicates();
        assertThat(events.subList(EARLIER, events.size()))
                .extracting(event -> ((SaleEvent.OrderEvent) event).order())
                .isEqualTo(IntStream.range(0, ORDERS).mapToObj(PackTest::order).toList());
        assertThat(events(SaleEvent.Reserved.class))
                .hasSize(9)
                .allMatch(held -> sale.order(held.order().id())
                        .orElseThrow()
                        .expiresAt()
                        .orElseThrow()
                        .equals(held.expiresAt()));
        assertBooksAgree();
    }

    @Test
    void anOrderSeesTheIdsBuyersAndUnitsOfThoseBeforeItInItsBatch() {
        sale.updateRules(SaleRules.none().withBuyerLimit(2));
        sale.buy(Order.of("earlier", "ann", HAT, 1));

        List<Outcome> outcomes =
                joined(inOneBatch(() -> Stream.of("a ann", "a ann", "b ann", "c bob", "d bob", "e bob", "f cy", "g dan")
                        .map(order -> sale.buyAsync(Order.of(order.substring(0, 1), order.substring(2), HAT, 1)))
                        .toList()));

        Outcome sold = accepted(OrderState.SOLD);
        Outcome overLimit = refused(Outcome.Status.BUYER_LIMIT, HAT);
        assertThat(outcomes)
                .containsExactly(
                        sold,
                        repeated(Outcome.Status.ACCEPTED, OrderState.SOLD),
                        overLimit,
                        sold,
                        sold,
                        overLimit,
                        sold,
                        refused(Outcome.Status.SOLD_OUT, HAT));
        assertBooksAgree();
    }

    @Test
    void aListingBeginsAndEndsAtAnyEvent() {
        for (int from = 0; from < events.size(); from++) {
            int to = Math.min(events.size() - 1, from + from % 30);
            List<SaleEvent> expected = events.subList(from, to + 1);
            String first = events.get(from).id();

            assertThat(sale.events(first, expected.size()).items()).isEqualTo(expected);
            assertThat(RedisSale.of(sale)
                            .reads()
                            .eventRange("(" + first, events.get(to).id())
                            .items())
                    .isEqualTo(expected.subList(1, expected.size()));
        }
        assertThat(all(sale::events, 7)).isEqualTo(events);
    }

    @Test
    void ordersAreListedBothWaysInPagesOfAnySize() {
        List<String> ids = new ArrayList<>(ids("o", ORDERS));
        assertThat(all(sale::orders, 7)).extracting(OrderRecord::id).isEqualTo(ids);
        Collections.reverse(ids);
        assertThat(sale.recentOrders(31)).extracting(OrderRecord::id).isEqualTo(ids.subList(0, 31));
    }

    @Test
    void aConsumerThatClosesInsideAPackIsFollowedFromTheNextEvent() throws Exception {
        for (int last : List.of(10, 11, 40)) {
            CompletableFuture<Subscription> self = new CompletableFuture<>();
            CompletableFuture<Boolean> stopped = new CompletableFuture<>();
            try (Subscription subscription = sale.consume(GROUP, event -> {
                seen.add(event);
                if (event.equals(events.get(last))) {
                    self.join().close();
                    stopped.complete(true);
                }
            })) {
                self.complete(subscription);
                resultOf(stopped);
            }
        }
        closeLater(sale.consume(GROUP, seen::add));

        eventually(() -> assertThat(seen).containsExactlyElementsOf(events));
    }

    /** Otherwise two consumers would take a slow event from each other for ever. */
    @Test
    void whatASlowConsumerHasHandledCountsAlthoughAnotherHasTakenItsPack() throws Exception {
        CompletableFuture<Subscription> self = new CompletableFuture<>();
        CompletableFuture<Boolean> stopped = new CompletableFuture<>();
        try (Subscription slow = sale.consume(GROUP, event -> {
            seen.add(event);
            if (event.equals(events.get(10))) {
                age(GROUP, "another", List.of(events.get(EARLIER + 24)));
                self.join().close();
                stopped.complete(true);
            }
        })) {
            self.complete(slow);
            resultOf(stopped);
        }
        closeLater(sale.consume(GROUP, seen::add));

        eventually(() -> assertThat(seen).containsAll(events));
        assertThat(seen).doesNotHaveDuplicates();
    }

    @Test
    void aConsumerGoesOnAfterAnEventThatWasMarkedAsHandled() {
        sale.markHandled(GROUP, events.get(10).id());

        closeLater(sale.consume(GROUP, seen::add));

        eventually(() -> assertThat(seen).containsExactlyElementsOf(events.subList(11, events.size())));
    }

    @Test
    void onlyTheEventsThatFailAreCountedListedAndTriedAgain() {
        List<SaleEvent> bad = List.of(events.get(7), events.get(8), events.get(28), events.get(40));
        AtomicBoolean mended = new AtomicBoolean();
        Subscription first = closeLater(sale.consume(GROUP, event -> {
            assertThat(!bad.contains(event) || (mended.get() && event.equals(bad.get(1))))
                    .isTrue();
            seen.add(event);
        }));
        eventually(
                () -> assertThat(sale.failingEvents(GROUP, 100)).hasSize(4).allMatch(failing -> failing.tries() >= 3));
        assertThat(sale.failingEvents(GROUP, 100))
                .extracting(FailingEvent::event)
                .isEqualTo(bad);
        assertThat(sale.failingGroups()).isEqualTo(Map.of(GROUP, 4L));

        mended.set(true);
        ageFailing(GROUP);
        sale.end();
        eventually(() -> assertThat(sale.failingGroups()).isEqualTo(Map.of(GROUP, 3L)));
        first.close();
        assertThatThrownBy(sale::purge).hasMessageContaining(GROUP);

        ageFailing(GROUP);
        closeLater(sale.consume(GROUP, seen::add));
        eventually(() -> assertThat(sale.failingGroups()).isEmpty());
        eventually(() -> assertThat(seen).containsExactlyInAnyOrderElementsOf(events()));
    }

    @Test
    void aConsumerThatHangsHoldsAHundredEventsAtMost() throws Exception {
        atOnce(ids("more", 400), sale::cancelAsync);
        hangOnNextEvent(GROUP);

        closeLater(sale.consume(GROUP, seen::add));

        List<SaleEvent> all = events();
        eventually(() -> assertThat(seen).contains(all.get(all.size() - 1)));
        assertThat(seen).containsAll(all.subList(100, all.size()));
    }

    @Test
    void theRetentionStopsAtAGroupInsideAPackAndGoesOnFromThere() {
        for (int position : List.of(10, 12, 45)) {
            sale.markHandled(GROUP, events.get(position).id());
            sale.updateRules(SaleRules.none().withRetention(ofSeconds(1)));

            eventually(() -> {
                sale.overview();
                assertThat(sale.events(Page.FIRST, 1).items()).containsExactly(events.get(position));
            });
            assertThat(sale.info().events()).isEqualTo(position + events().size());
            assertThat(all(sale::orders, 7))
                    .extracting(OrderRecord::id)
                    .isEqualTo(IntStream.range(0, ORDERS)
                            .filter(i -> i % 7 == 3 || i > position - EARLIER)
                            .mapToObj(i -> "o" + i)
                            .toList());
            assertThat(sale.reconcile().consistent()).isTrue();
        }
        closeLater(sale.consume("new", seen::add));
        eventually(() -> assertThat(seen).containsExactlyElementsOf(events()));
    }

    @Test
    void theRetentionLeavesAFailingEventAndItsOrder() {
        Set<SaleEvent> bad = Set.of(events.get(30));
        closeLater(sale.consume(GROUP, event -> assertThat(bad).doesNotContain(event)));
        eventually(() -> assertThat(sale.failingGroups()).containsKey(GROUP));
        sale.updateRules(SaleRules.none().withRetention(ofSeconds(1)));
        letPass(ofSeconds(1));

        eventually(() -> {
            sale.overview();
            assertThat(sale.events(Page.FIRST, 1).items()).containsExactly(events.get(EARLIER + 24));
        });
        assertThat(sale.order("o" + (30 - EARLIER))).isPresent();
    }
}

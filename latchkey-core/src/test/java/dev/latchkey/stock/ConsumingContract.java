package dev.latchkey.stock;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.testing.Topology;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Each event reaches each group at least once. */
abstract class ConsumingContract extends StockFixture {
    private static final String GROUP = "mail";

    private final Queue<SaleEvent> seen = new ConcurrentLinkedQueue<>();

    ConsumingContract(Topology topology) {
        super(topology);
    }

    @Test
    void eachGroupGetsOldAndNewEventsInOrder() {
        atOnce(ids("old", 300), sale::cancelAsync);
        Queue<SaleEvent> audited = new ConcurrentLinkedQueue<>();
        closeLater(sale.consume(GROUP, seen::add));
        closeLater(sale.consume("audit", audited::add));
        atOnce(ids("new", 300), sale::cancelAsync);
        List<SaleEvent> events = events();
        eventually(() ->
                assertThat(List.of(List.copyOf(seen), List.copyOf(audited))).containsOnly(events));
    }

    @Test
    void anIdleSaleReportsItsExpiredHolds() {
        closeLater(sale.consume(GROUP, seen::add));
        sale.reserve(boots("a", 1), ofMillis(100));
        eventually(() -> assertThat(seen).hasAtLeastOneElementOfType(SaleEvent.Expired.class));
    }

    @Test
    void consumersThatFollowEachOtherKeepTheOrderAndRepeatNothing() throws Exception {
        atOnce(ids("a", 500), sale::cancelAsync);
        for (int restarts = 0; restarts < 3; restarts++) {
            CompletableFuture<Subscription> self = new CompletableFuture<>();
            CompletableFuture<SaleEvent> first = new CompletableFuture<>();
            try (Subscription subscription = sale.consume(GROUP, event -> {
                seen.add(event);
                self.join().close();
                first.complete(event);
            })) {
                self.complete(subscription);
                resultOf(first);
            }
        }
        closeLater(sale.consume(GROUP, seen::add));
        eventually(() -> assertThat(seen).hasSizeGreaterThanOrEqualTo(503));
        assertThat(List.copyOf(seen)).isEqualTo(events());
    }

    @Test
    void theEventsOfAConsumerThatHangsAreTakenOver() throws Exception {
        hangOnNextEvent(GROUP);
        closeLater(sale.consume(GROUP, seen::add));
        sale.buy(boots("a", 1));
        List<SaleEvent> events = events();
        eventually(() -> assertThat(seen).containsExactlyInAnyOrderElementsOf(events));
    }

    @Test
    void aBriefFaultKeepsTheOrder() {
        AtomicInteger tries = new AtomicInteger();
        closeLater(sale.consume(GROUP, event -> {
            if (tries.incrementAndGet() <= 2) {
                throw new IllegalStateException("The mail server is busy.");
            }
            seen.add(event);
        }));
        eventually(() -> assertThat(seen).containsExactlyElementsOf(events()));
        assertThat(logs.warningsAbout(name)).isEmpty();
    }

    @Test
    void eventsThatAlwaysFailHoldUpNoOthersAreListedAndAreNotLost() {
        atOnce(ids("bad", 60), sale::cancelAsync);
        atOnce(ids("good", 500), sale::cancelAsync);
        sale.end();
        List<SaleEvent> bad = events().stream().filter(ConsumingContract::isBad).toList();
        AtomicInteger failures = new AtomicInteger();
        AtomicInteger failuresBeforeTheLast = new AtomicInteger();
        Subscription first = closeLater(sale.consume(GROUP, event -> {
            if (isBad(event)) {
                failures.incrementAndGet();
                throw new AssertionError("No such address.");
            }
            failuresBeforeTheLast.set(failures.get());
            seen.add(event);
        }));

        eventually(() -> assertThat(seen).hasSize(504));
        assertThat(failuresBeforeTheLast).hasValueLessThan(2 * 60);
        Sale operator = otherServer();
        eventually(() ->
                assertThat(operator.failingEvents(GROUP, 100)).hasSize(60).allMatch(failing -> failing.tries() >= 3));
        first.close();
        assertThat(operator.failingGroups()).isEqualTo(Map.of(GROUP, 60L));
        assertThat(operator.failingEvents(GROUP, 50))
                .extracting(FailingEvent::event)
                .isEqualTo(bad.subList(0, 50));
        assertThat(operator.failingEvents("another", 1)).isEmpty();
        assertThat(logs.warningsAbout(name))
                .singleElement()
                .asString()
                .contains(GROUP, bad.get(0).id());
        assertThatThrownBy(sale::purge).hasMessageContaining(GROUP);

        ageFailing(GROUP);
        closeLater(sale.consume(GROUP, seen::add));
        eventually(() -> assertThat(seen).containsExactlyInAnyOrderElementsOf(events()));
        eventually(() -> assertThat(operator.failingGroups()).isEmpty());
    }

    @Test
    void anEventThatFailsIsSetAsideAndComesBack() {
        AtomicInteger tries = new AtomicInteger();
        closeLater(sale.consume(GROUP, event -> {
            if (event instanceof SaleEvent.Created && tries.incrementAndGet() <= 3) {
                throw new AssertionError("The mail server is down.");
            }
            seen.add(event);
        }));
        List<SaleEvent> events = events();
        eventually(() -> assertThat(seen).containsExactly(events.get(1), events.get(2), events.get(0)));
        assertThat(logs.warningsAbout(name))
                .singleElement()
                .asString()
                .contains(GROUP, events.get(0).id());
    }

    static boolean isBad(SaleEvent event) {
        return event instanceof SaleEvent.CancelledEarly cancel
                && cancel.orderId().startsWith("bad");
    }
}

package dev.latchkey.stock;

import static dev.latchkey.stock.OrderState.SOLD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.testing.Topology;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Reads, and pages of any size. */
abstract class ListingContract extends StockFixture {
    private static final List<Integer> PAGE_SIZES = List.of(7, 8, 200, 450, 10_000);

    ListingContract(Topology topology) {
        super(topology);
    }

    @Test
    void levelsAreListedInOrderFromAnyText() {
        List<String> skus = ids("sku", 448);
        sale.load(skus.stream().collect(Collectors.toMap(sku -> sku, sku -> 1L)));
        List<String> sorted =
                Stream.concat(Stream.of(BOOT, HAT), skus.stream()).sorted().toList();
        for (int size : PAGE_SIZES) {
            assertThat(all(sale::levels, size)).extracting(StockLevel::sku).isEqualTo(sorted);
        }
        assertThat(sale.levels("C", 1).items()).extracting(StockLevel::sku).containsExactly(HAT);
        assertThatThrownBy(() -> sale.stock("BOO")).isInstanceOf(NoSuchSkuException.class);
    }

    @Test
    void ordersAreListedOnceOldestFirstInTheirPresentStates() {
        assertThat(sale.recentOrders(5)).isEmpty();
        sale.adjust("restock", BOOT, 1000);
        List<String> ids = ids("a", 450);
        ids.forEach(id -> sale.reserve(boots(id, 1), HOLD));
        atOnce(ids, sale::confirmAsync);
        for (int size : PAGE_SIZES) {
            assertThat(all(sale::orders, size))
                    .allMatch(order -> order.state() == SOLD)
                    .extracting(OrderRecord::id)
                    .isEqualTo(ids);
            assertThat(all(sale::events, size)).hasSize(904).isEqualTo(events());
        }
        assertThat(sale.recentOrders(2)).extracting(OrderRecord::id).containsExactly("a449", "a448");
        assertThat(sale.recentOrders(10_000)).hasSize(450).doesNotHaveDuplicates();
    }

    @Test
    void eachChangeIsOneTypedEvent() {
        SaleRules rules = SaleRules.none().withBuyerLimit(9);
        sale.updateRules(rules);
        sale.adjust("flood", HAT, -1);
        sale.buy(cart("a", 2, 1));
        sale.refund("a");
        List<String> holds = List.of("b", "c", "d");
        holds.forEach(id -> sale.reserve(boots(id, 1), HOLD));
        sale.confirm("b");
        sale.cancel("c");
        runOut(List.of("d"));
        sale.cancel("e");
        sale.pause();
        List<SaleEvent> events = events();
        assertThat(events)
                .extracting(event -> event.getClass().getSimpleName())
                .containsExactly(
                        "Created",
                        "Loaded",
                        "Loaded",
                        "RulesChanged",
                        "Adjusted",
                        "Bought",
                        "Refunded",
                        "Reserved",
                        "Reserved",
                        "Reserved",
                        "Confirmed",
                        "Cancelled",
                        "Expired",
                        "CancelledEarly",
                        "StatusChanged");
        assertThat(events.subList(2, 6))
                .containsExactly(
                        new SaleEvent.Loaded(events.get(2).id(), HAT, 5),
                        new SaleEvent.RulesChanged(events.get(3).id(), rules),
                        new SaleEvent.Adjusted(events.get(4).id(), "flood", HAT, -1),
                        new SaleEvent.Bought(events.get(5).id(), cart("a", 2, 1)));
        assertThat(events.get(5).time()).isBetween(redisTime().minus(HOLD), redisTime());
        assertThat(sale.events(events.get(5).id(), 1))
                .isEqualTo(new Page<>(
                        List.of(events.get(5)), Optional.of(events.get(6).id())));
        assertThat(sale.info())
                .isEqualTo(new SaleInfo(SaleStatus.PAUSED, rules, 2, 5, 15, 14, 0, 1, java.util.Optional.empty()));
        assertBooksAgree();
    }
}

package dev.latchkey.stock;

import static dev.latchkey.stock.OrderState.REFUNDED;
import static dev.latchkey.stock.OrderState.SOLD;
import static dev.latchkey.stock.Outcome.Status.SOLD_OUT;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.testing.Background;
import dev.latchkey.testing.Topology;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** Several servers of a shop work on one sale at once. */
abstract class RacingContract extends StockFixture {
    private final Sale other = otherServer();

    RacingContract(Topology topology) {
        super(topology);
    }

    @Test
    void aRushSellsExactlyTheStock() {
        List<Outcome> outcomes = atOnce(ids("a", 2000), id -> either(id).buyAsync(cart(id, 1, 1)));
        assertThat(outcomes).filteredOn(Outcome::accepted).hasSize(5);
        assertThat(outcomes).containsOnly(accepted(SOLD), refused(SOLD_OUT, HAT));
        assertLevel(BOOT, 5, 0, 5);
        assertBooksAgree();
    }

    @Test
    void theBuyerLimitHoldsAcrossServers() {
        sale.updateRules(SaleRules.none().withBuyerLimit(2));
        assertThat(atOnce(ids("a", 200), id -> either(id).buyAsync(boots(id, 1))))
                .filteredOn(Outcome::accepted)
                .hasSize(2);
        assertThat(sale.buy(Order.of("b", "bob", BOOT, 2))).isEqualTo(accepted(SOLD));
    }

    @Test
    void confirmCancelRefundAndExpiryReturnTheUnitsOnce() throws Exception {
        sale.adjust("restock", BOOT, 990);
        AtomicInteger made = new AtomicInteger();
        Map<String, Boolean> paid = new ConcurrentHashMap<>();
        Background.runOnThreads(8, () -> {
            for (int n = made.getAndIncrement(); n < 400; n = made.getAndIncrement()) {
                String id = "a" + n;
                assertThat(sale.reserve(boots(id, 2), ofMillis(1 + n % 20)).accepted())
                        .isTrue();
                List<Outcome> outcomes = joined(List.of(
                        other.confirmAsync(id), sale.cancelAsync(id), sale.refundAsync(id), other.cancelAsync(id)));
                paid.put(id, outcomes.get(0).accepted());
                assertThat(other.refund(id).accepted()).isEqualTo(paid.get(id));
            }
        });
        assertLevel(BOOT, 1000, 0, 0);
        assertThat(states())
                .hasSize(400)
                .allSatisfy((id, state) -> assertThat(state == REFUNDED).isEqualTo(paid.get(id)));
        assertBooksAgree();
    }

    @Test
    void noRestockOrWriteOffIsLostAmongOrders() throws Exception {
        AtomicInteger made = new AtomicInteger();
        AtomicLong total = new AtomicLong(10);
        AtomicLong sold = new AtomicLong();
        Background.runOnThreads(8, () -> {
            for (int n = made.getAndIncrement(); n < 600; n = made.getAndIncrement()) {
                long delta = n % 2 == 0 ? 3 : -2;
                total.addAndGet(other.adjust("a" + n, BOOT, delta).accepted() ? delta : 0);
                sold.addAndGet(sale.buy(boots("a" + n, 1)).accepted() ? 1 : 0);
            }
        });
        assertLevel(BOOT, total.get() - sold.get(), 0, sold.get());
        assertBooksAgree();
    }

    @Test
    void reconcileAllowsForWhatChangesMeanwhile() throws Exception {
        sale.adjust("restock", BOOT, 1_000_000);
        atOnce(ids("old", 2000), id -> sale.reserveAsync(boots(id, 1), HOLD));
        AtomicBoolean done = new AtomicBoolean();
        AtomicInteger rounds = new AtomicInteger();
        Background<Void> trade = Background.run(() -> {
            while (!done.get()) {
                int n = rounds.getAndIncrement();
                joined(List.of(
                        other.confirmAsync("old" + n),
                        other.cancelAsync("early" + n),
                        other.reserveAsync(boots("new" + n, 2), ofMillis(5))));
                other.adjust("more" + n, HAT, 1);
                other.load(Map.of("sku" + n, 1L));
                other.buy(Order.of("novel" + n, "bob", "sku" + n, 1));
            }
        });
        try {
            eventually(() -> assertThat(rounds).hasPositiveValue());
            int first = rounds.get();
            while (rounds.get() < first + 50 && !trade.isDone()) {
                assertThat(sale.reconcile().verdict()).isEqualTo(Reconciliation.Verdict.CONSISTENT);
            }
        } finally {
            done.set(true);
        }
        trade.result();
    }

    private Sale either(String id) {
        return id.hashCode() % 2 == 0 ? sale : other;
    }
}

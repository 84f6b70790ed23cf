package dev.latchkey.stock;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.stock.OrderHistory.Gap;
import dev.latchkey.testing.SingleServer;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

@Execution(CONCURRENT)
class OrderHistoryTest extends StockFixture {
    OrderHistoryTest() {
        super(SingleServer.start());
    }

    @Test
    void aHistoryHasEachOfTheOrdersEventsAndNoOther() {
        sale.reserve(boots(HAT, 1), HOLD);
        sale.adjust(HAT, HAT, 1);
        sale.amend(HAT, 1, List.of(new OrderLine(BOOT, 3)));
        otherEvents("a", 700);
        inOneBatch(() -> List.of(
                        sale.buyAsync(Order.of("its buyer has that name", HAT, BOOT, 1)),
                        sale.extendAsync(HAT, HOLD.multipliedBy(2)),
                        sale.confirmAsync(HAT),
                        sale.buyAsync(boots(HAT + "2", 1)),
                        sale.refundAsync(Refund.of("one", HAT, List.of(new OrderLine(BOOT, 1))))))
                .forEach(call -> assertThat(call.join().status()).isEqualTo(Outcome.Status.ACCEPTED));
        otherEvents("b", 700);
        sale.refund(HAT);

        OrderHistory history = sale.history(HAT).orElseThrow();

        assertThat(onPart("HGET", "meta", "packed")).isNotEqualTo("0");
        assertThat(types(history))
                .containsExactly("Reserved", "Amended", "Extended", "Confirmed", "LinesRefunded", "Refunded");
        assertThat(events()).containsSubsequence(history.events());
        assertThat(history.order()).isEqualTo(sale.order(HAT).orElseThrow());
        assertThat(history.gap()).isEmpty();
    }

    @Test
    void aHoldThatIsDueExpiresFirstAndCancelsOutOfTurnAreShown() {
        sale.cancel("early");
        sale.confirmIfAvailable("so that late cancels have events");
        sale.reserve(boots("late", 1), HOLD);
        runOut(List.of("late"));

        assertThat(types(sale.history("late").orElseThrow())).containsExactly("Reserved", "Expired");
        sale.cancel("late");
        assertThat(types(sale.history("late").orElseThrow())).containsExactly("Reserved", "Expired", "CancelledLate");
        assertThat(types(sale.history("early").orElseThrow())).containsExactly("CancelledEarly");
    }

    @Test
    void theSearchTakesShortStepsAndNoMoreThanItNeeds() {
        sale.buy(boots("old", 1));
        otherEvents("a", 3_000);
        sale.buy(boots("new", 1));
        Instant time = sale.history("old").orElseThrow().events().get(0).time();

        assertThat(scriptCalls(() -> assertThat(sale.history("old")).isPresent()))
                .isGreaterThanOrEqualTo(5);
        assertThat(scriptCalls(() -> assertThat(sale.history("old", time, time)).isPresent()))
                .isEqualTo(2);
        assertThat(scriptCalls(() -> assertThat(sale.history("new")).isPresent()))
                .isOne();
        assertThat(scriptCalls(() -> assertThat(sale.history("unknown")).isEmpty()))
                .isOne();
    }

    @Test
    void timesThatAreWrongOrOutOfDateHideNoEvent() {
        sale.confirmIfAvailable("so that late cancels have events");
        Instant before = aMomentOfQuiet();
        atOnce(List.of("extended", "confirmed", "barred"), id -> sale.reserveAsync(boots(id, 1), HOLD));
        runOut(List.of("barred"));
        sale.order("barred");
        Instant between = aMomentOfQuiet();
        sale.extend("extended", HOLD.multipliedBy(2));
        sale.confirm("confirmed");
        sale.cancel("barred");
        Instant after = aMomentOfQuiet();
        otherEvents("a", 700);

        for (String id : List.of("extended", "confirmed", "barred")) {
            assertThat(List.of(
                            sale.history(id, before, after),
                            sale.history(id, before, between),
                            sale.history(id, between, after),
                            sale.history(id, after, before),
                            sale.history(id, Instant.MIN, Instant.MAX)))
                    .containsOnly(sale.history(id));
        }
    }

    @Test
    void whatTheRetentionHasRemovedIsSaidToBeMissing() {
        sale.reserve(boots("held", 1), HOLD);
        sale.buy(boots("forgotten", 1));
        sale.updateRules(SaleRules.none().withRetention(ofSeconds(1)));
        eventually(() -> assertThat(sale.order("forgotten")).isEmpty());
        sale.updateRules(SaleRules.none().withRetention(ofDays(1)));
        sale.confirm("held");

        assertThat(sale.history("forgotten")).isEmpty();
        OrderHistory history = sale.history("held").orElseThrow();
        assertThat(types(history)).containsExactly("Confirmed");
        assertThat(history.gap()).contains(Gap.TRIMMED);
    }

    @Test
    void aLostStreamIsNotBlamedOnTheRetention() {
        sale.buy(boots("order", 1));
        onPart("DEL", "events");

        OrderHistory history = sale.history("order").orElseThrow();

        assertThat(history.events()).isEmpty();
        assertThat(history.gap()).contains(Gap.LOST);
    }

    @Test
    void theEndOfASuspensionIsPartOfTheOrdersThatWereHeld() {
        sale.reserve(boots("held", 1), HOLD);
        sale.buy(boots("sold", 1));
        onPart("HSET", "meta", "suspended", "of a test", "since", "1", "status_before", "open", "status", "suspended");
        sale.resume();

        assertThat(types(sale.history("held").orElseThrow())).containsExactly("Reserved", "HoldsExtended");
        assertThat(types(sale.history("sold").orElseThrow())).containsExactly("Bought");
    }

    @Test
    void aVeryLongHistoryKeepsItsNewestEvents() {
        sale.reserve(boots("order", 1), HOLD);
        for (int revision = 1; revision <= StockLimits.HISTORY; revision++) {
            sale.amend("order", revision, List.of(new OrderLine(BOOT, 1)));
        }

        OrderHistory history = sale.history("order").orElseThrow();

        assertThat(types(history)).hasSize(StockLimits.HISTORY).containsOnly("Amended");
        assertThat(history.gap()).contains(Gap.TOO_LONG);
    }

    @Test
    void aMissingSaleAndABadIdAreErrors() {
        assertThatThrownBy(() -> client.sale("other").history("order")).isInstanceOf(NoSuchSaleException.class);
        assertThatThrownBy(() -> sale.history("")).isInstanceOf(IllegalArgumentException.class);
    }

    /** Adds events that have an entry each, as those of slow trade do. They are later than all before them. */
    private void otherEvents(String prefix, int count) {
        aMomentOfQuiet();
        ids(prefix, count).forEach(id -> sale.adjust(id, HAT, 1));
    }

    private static Stream<String> types(OrderHistory history) {
        return history.events().stream().map(event -> event.getClass().getSimpleName());
    }
}

package dev.latchkey.server.sales;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.server.Cli;
import dev.latchkey.server.orders.OrderLookup;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Refund;
import dev.latchkey.stock.SaleRules;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class OrderCommandTest extends ShopFixture {
    @Test
    void anOrderIsShownWithItsLinesAndEachEvent() {
        drop.reserve(Order.of("cart", "bo", "BOOT", 1), HOLD);
        drop.amend("cart", 1, List.of(new OrderLine("BOOT", 2)));
        drop.confirm("cart");
        drop.refund(Refund.of("r1", "cart", List.of(new OrderLine("BOOT", 1))).withoutRestock());

        Cli shown = run("order", "--sale", "drop", "cart").exitsWith(0);

        assertThat(shown.out().replaceAll("\\d{4}-\\S+Z", "TIME").replaceAll(" +", " "))
                .isEqualTo("""
                Order 'cart' of buyer 'bo': sold

                SKU QUANTITY REFUNDED
                BOOT 2 1

                TIME STATE EVENT
                TIME held Held 1 × BOOT until TIME
                TIME held Amended to 2 × BOOT (revision 1)
                TIME sold Confirmed
                TIME sold Refunded 1 × BOOT, not restocked (refund 'r1')
                """);
    }

    @Test
    void columnsLineUpBesideChineseAndVeryLongText() {
        drop.load(Map.of("冬季靴子", 1L, "X".repeat(256), 1L));
        drop.reserve(Order.of("cart", "bo", "BOOT", 1), HOLD);
        drop.amend("cart", 1, List.of(new OrderLine("冬季靴子", 1), new OrderLine("X".repeat(256), 1)));

        assertThat(run("order", "--sale", "drop", "cart").exitsWith(0).out())
                .contains("SKU       QUANTITY", "冬季靴子         1");
    }

    @Test
    void aPastedIdMayHaveStraySpacesButAnExactMatchComesFirst() {
        drop.buy(Order.of("1001 ", "bo", "BOOT", 1));
        drop.buy(Order.of("web 7", "cy", "BOOT", 1));

        assertThat(order("web\u00a07 ").at("/order/buyer").asString()).isEqualTo("cy");
        assertThat(order(" 1001\u00a0\u200b\n").at("/order/buyer").asString()).isEqualTo("ann");
        assertThat(order("1001 ").at("/order/buyer").asString()).isEqualTo("bo");
        for (String other : List.of("100", "10 01", " ")) {
            assertThat(run("order", "--sale", "drop", other).exitsWith(1).err()).contains("has no order");
        }
        run("order", "--sale", "drop", "").exitsWith(2);
    }

    @Test
    void theLedgerAnswersForWhatTheRetentionOrAPurgeHasRemoved() {
        drop.reserve(Order.of("held", "bo", "BOOT", 1), HOLD);
        drop.updateRules(SaleRules.none().withRetention(Duration.ofSeconds(1)));
        ledger.catchUp(drop);
        await().until(() -> drop.trimmedAt().isPresent()
                && drop.events(Page.FIRST, 2).items().size() == 1);
        drop.updateRules(SaleRules.none());
        drop.confirm("held");

        assertThat(order("1001 ").get("source").asString()).isEqualTo("LEDGER");
        runAlone("order", "--sale", "drop", "1001").exitsWith(1);
        runAlone("order", "--sale", "drop", "1001", "--jdbc", brokenJdbc()).exitsWith(3);
        JsonNode partial = order("held");
        assertThat(partial.get("complete").asBoolean()).isFalse();
        assertThat(partial.at("/notes/0").asString()).contains("retention");
        assertThat(partial.get("steps").findValuesAsString("description"))
                .containsExactly("First recorded in the ledger", "Confirmed");

        run("end", "--sale", "drop").exitsWith(0);
        run("purge", "--sale", "drop").exitsWith(0);
        Cli purged = run("order", "--sale", "drop", "held").exitsWith(0);
        assertThat(purged.out()).contains("'bo': sold", "Last changed");
        assertThat(purged.err()).contains("purged");
        run("order", "--sale", "drop", "unknown").exitsWith(1);

        run("import", "../examples/sample-stock.csv", "--sale", "drop").exitsWith(0);
        String earlier = ledger.sales().get(0);
        assertThat(run("order", "--sale", "drop", "held").exitsWith(1).err()).contains("in the sale 'drop@", earlier);
        assertThat(run("order", "--sale", "drop", "unknown").exitsWith(1).err()).doesNotContain(earlier);
        assertThat(run("order", "--sale", earlier, "held").exitsWith(0).out()).contains("'bo': sold");
    }

    @Test
    void anOrderThatRedisHasLostComesFromTheLedgerAndThenFromItsRecovery() {
        loseAnOrder();
        assertThat(order("lost").get("source").asString()).isEqualTo("LEDGER");
        suspend("drop");
        assertThat(order("lost").at("/notes/0").asString()).contains("suspended");
        run("order", "--sale", "drop", "unknown").exitsWith(4);

        run("recover", "--sale", "drop").exitsWith(0);

        JsonNode restored = order("lost");
        assertThat(restored.get("steps").findValuesAsString("description"))
                .containsExactly("First recorded in the ledger", "Restored by a recovery, with 1 × BOOT");
        assertThat(restored.at("/notes/0").asString()).contains("lost");

        redis.call("FLUSHALL");
        assertThat(order("1001").get("source").asString()).isEqualTo("LEDGER");
        run("order", "--sale", "drop", "unknown").exitsWith(4);
    }

    @Test
    void aFailingDatabaseDoesNotHideAnOrderThatRedisHas() {
        assertThat(runAlone("order", "--sale", "drop", "1001", "--jdbc", brokenJdbc())
                        .exitsWith(0)
                        .out())
                .contains("Bought 3 × BOOT");
    }

    @Test
    @Tag("full")
    void inALargeSaleTheLedgersTimesSpareTheSearchAndItsFailureDoesNoHarm() {
        ledger.catchUp(drop);
        drop.load(IntStream.range(0, 150_000).boxed().collect(Collectors.toMap(n -> "SKU" + n, n -> 1L)));

        long withLedger = scriptCallsToFindTheFirstOrder();
        database.close();

        assertThat(withLedger).isLessThan(scriptCallsToFindTheFirstOrder() - 5);
    }

    private long scriptCallsToFindTheFirstOrder() {
        redis.call("CONFIG", "RESETSTAT");
        assertThat(OrderLookup.exact(drop, Optional.of(ledger), "1001")
                        .find()
                        .orElseThrow()
                        .complete())
                .isTrue();
        return Long.parseLong(
                redis.call("INFO", "commandstats").replaceAll("(?s).*cmdstat_evalsha:calls=(\\d+).*", "$1"));
    }

    private JsonNode order(String id) {
        return run("order", "--sale", "drop", id, "--json").exitsWith(0).json();
    }
}

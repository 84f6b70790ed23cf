package dev.latchkey.server.sales;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.server.Cli;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Refund;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SaleCommandsTest extends ShopFixture {
    @Test
    void salesPutsLostAndSuspendedOnesFirstAndLeavesOutPurgedOnes() {
        ledger.catchUp(create("it's lost"));
        redis.call("KEYS", "latchkey:*:sale:*:it's lost").lines().forEach(key -> redis.call("DEL", key));
        create("suspended");
        suspend("suspended");
        shop.createSale("a later one", SaleRules.none().withOpensAt(Instant.parse("2999-01-01T00:00:00Z")));
        Sale purged = create("purged before the ledger saw it end");
        ledger.withGroup("old").catchUp(purged);
        purged.removeGroup("old");
        purged.end();
        purged.purge();
        drop.reserve(Order.of("held", "bo", "BOOT", 2), HOLD);

        Cli sales = run("sales").exitsWith(4);

        assertThat(sales.out().lines().map(line -> line.replaceAll(" +", " ")))
                .containsExactly(
                        "SALE STATUS SKUS TOTAL AVAILABLE HELD SOLD",
                        "it's lost LOST - - - - -",
                        "suspended SUSPENDED 1 10 7 0 3",
                        "a later one opens at 2999-01-01T00:00:00.000Z 0 0 0 0 0",
                        "drop open 1 10 5 2 3");
        assertThat(sales.err())
                .contains("latchkey recover --sale='it'\\''s lost'", "latchkey recover --sale suspended");
        assertThat(run("sales", "--json")
                        .exitsWith(4)
                        .json()
                        .at("/3/figures/held")
                        .asLong())
                .isEqualTo(2);
        assertThat(run("pause", "--sale", "it's lost").exitsWith(4).err()).contains("latchkey recover");
    }

    /** Redis goes back to the time between the first sale's purge and the second's creation. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anEarlierSalesPurgeDoesNotHideALoss(boolean ended) {
        drop.end();
        drop.purge();
        redis.call("KEYS", "*").lines().forEach(key -> redis.call("COPY", key, key, "DB", "1"));
        create("drop");
        if (ended) {
            drop.end();
        }
        ledger.catchUp(drop);
        shop.close();
        redis.call("SWAPDB", "0", "1");

        assertThat(run("sales").exitsWith(ended ? 0 : 4).out().contains("LOST")).isEqualTo(!ended);
        for (String command : List.of("pause", "purge")) {
            assertThat(run(command, "--sale", "drop").err()).contains(ended ? "latchkey rebuild" : "latchkey recover");
        }
        assertThat(run("order", "--sale", "drop", "1001").exitsWith(0).err()).doesNotContain("purged");
        run("import", "../examples/sample-stock.csv", "--sale", "drop").exitsWith(4);
        assertThat(ledger.sales()).containsExactly("drop");
    }

    @Test
    void aLossThatOnlyTheLedgerKnowsIsListedAndKeepsTheSaleShut() {
        loseAnOrder();

        runAlone("pause", "--sale", "drop").exitsWith(0);
        assertThat(run("resume", "--sale", "drop").exitsWith(4).err()).contains("lost part of", "recover --sale drop");
        assertThat(run("sales").exitsWith(4).out()).contains("LOST");
        assertThat(runAlone("sales").exitsWith(0).out()).contains("paused");
        runAlone("end", "--sale", "drop").exitsWith(0);
        run("purge", "--sale", "drop").exitsWith(4);
    }

    @Test
    void aFailingDatabaseHidesNoSaleAndDelaysNoPause() {
        assertThat(runAlone("sales", "--jdbc", brokenJdbc()).exitsWith(3).out()).contains("drop");
        runAlone("pause", "--sale", "drop", "--jdbc", brokenJdbc()).exitsWith(0);
        assertThat(runAlone("resume", "--sale", "drop", "--jdbc", brokenJdbc())
                        .exitsWith(3)
                        .err())
                .contains("--no-ledger");
        assertThat(status()).isEqualTo(SaleStatus.PAUSED);
        runAlone("resume", "--sale", "drop", "--no-ledger").exitsWith(0);
        assertThat(status()).isEqualTo(SaleStatus.OPEN);
    }

    @Test
    void eachChangeCanBeRepeatedAndSaysSo() {
        for (String command : List.of("pause", "resume", "end", "purge")) {
            assertThat(run(command, "--sale", "drop", "--json")
                            .exitsWith(0)
                            .json()
                            .get("changed")
                            .asBoolean())
                    .isTrue();
            Cli again = run(command, "--sale", "drop", "--json").exitsWith(0);
            assertThat(again.json().get("changed").asBoolean()).isFalse();
            assertThat(again.json().at("/sale/status").asString())
                    .isEqualTo(Map.of("pause", "PAUSED", "resume", "OPEN", "end", "ENDED", "purge", "PURGED")
                            .get(command));
            assertThat(again.err()).containsAnyOf("already", "was not paused");
        }
        assertThat(run("resume", "--sale", "drop").exitsWith(2).err()).contains("was purged at");
        assertThat(shop.sales()).isEmpty();
    }

    @Test
    void aMistypedSaleIsRefusedAndNothingIsCreated() {
        List<String> keys = redis.call("KEYS", "*").lines().toList();
        for (String command : List.of("pause", "resume", "end", "purge")) {
            assertThat(run(command, "--sale", "dorp").exitsWith(2).err()).contains("no sale 'dorp'", "'drop'");
        }
        assertThat(run("order", "--sale", "dorp", "1001").exitsWith(2).err()).contains("no sale 'dorp'");
        run("pause", "--sale", "").exitsWith(2);

        assertThat(redis.call("KEYS", "*").lines()).containsExactlyInAnyOrderElementsOf(keys);
        assertThat(ledger.sales()).isEmpty();
    }

    @Test
    void aSuspendedSaleOpensOnlyIfItHasNoLedgerAndTheLossIsAccepted() {
        ledger.catchUp(drop);
        drop.removeGroup("latchkey-ledger");
        suspend("drop");

        for (String command : List.of("pause", "resume", "end", "purge")) {
            assertThat(runAlone(command, "--sale", "drop").exitsWith(4).err()).contains("recover --sale drop");
        }
        run("resume", "--sale", "drop", "--accept-loss").exitsWith(4);
        assertThat(status()).isEqualTo(SaleStatus.SUSPENDED);
        runAlone("resume", "--sale", "drop", "--accept-loss").exitsWith(0);
        assertThat(status()).isEqualTo(SaleStatus.OPEN);
    }

    @Test
    void anEndedSaleStaysEndedAndADryRunChangesNothing() {
        assertThat(run("end", "--sale", "drop", "--dry-run").exitsWith(0).err()).contains("would end");
        assertThat(run("purge", "--sale", "drop").exitsWith(2).err()).contains("latchkey end --sale drop");
        assertThat(status()).isEqualTo(SaleStatus.OPEN);
        run("end", "--sale", "drop").exitsWith(0);

        run("pause", "--sale", "drop").exitsWith(2);
        run("resume", "--sale", "drop", "--accept-loss").exitsWith(2);
        assertThat(run("purge", "--sale", "drop", "--dry-run").exitsWith(0).err())
                .contains("with 1 order");
        assertThat(status()).isEqualTo(SaleStatus.ENDED);
        assertThat(ledger.sales()).isEmpty();
    }

    @Test
    void aPurgeLosesNoHoldAndNoEventUnlessItIsToldTo() {
        drop.reserve(Order.of("held", "bo", "BOOT", 2), HOLD);
        drop.markHandled("mailer", Page.FIRST);
        drop.end();

        assertThat(run("purge", "--sale", "drop", "--remove-group", "mailer")
                        .exitsWith(2)
                        .err())
                .contains("2 units on hold", "--discard-holds");
        assertThat(run("purge", "--sale", "drop", "--discard-holds")
                        .exitsWith(2)
                        .err())
                .contains("'mailer'", "--remove-group");
        assertThat(run("purge", "--sale", "drop", "--discard-holds", "--remove-group", "mailer")
                        .exitsWith(0)
                        .err())
                .contains("2 orders and the holds on 2 units");
        assertThat(drop.purgedAt()).isPresent();
    }

    @Test
    void aPurgeLeavesTheOrdersInALedgerUnlessItIsToldThatThereIsNone() {
        drop.end();
        assertThat(runAlone("purge", "--sale", "drop").exitsWith(2).err()).contains("1 order", "--no-ledger");
        recordLocally(create("of another Redis"));
        runAlone("purge", "--sale", "drop").exitsWith(2);
        run("purge", "--sale", "drop", "--no-ledger").exitsWith(2);

        run("purge", "--sale", "drop").exitsWith(0);
        assertThat(ledger.order("drop", "1001")).isPresent();

        create("drop").end();
        assertThat(run("purge", "--sale", "drop").exitsWith(2).err()).contains("is not in the ledger");
        runAlone("purge", "--sale", "drop", "--no-ledger").exitsWith(0);
    }

    @Test
    void anImportUnderAPurgedSalesNameMakesRoomInTheLedger() {
        drop.end();
        run("purge", "--sale", "drop").exitsWith(0);
        String file = "../examples/sample-stock.csv";

        run("import", file, "--sale", "drop", "--dry-run").exitsWith(0);
        assertThat(ledger.sales()).containsExactly("drop");
        assertThat(run("import", file, "--sale", "drop").exitsWith(0).err()).contains("as 'drop@");

        ledger.catchUp(drop);
        assertThat(ledger.sales()).hasSize(2);
        assertThat(run("sales").exitsWith(0).out()).doesNotContain("drop@");
        run("reconcile", "--sale", "drop").exitsWith(0);
    }

    @Test
    void aPurgeWaitsForALedgerThatIsBehindOrHasRefusedEvents() throws SQLException {
        ledger.catchUp(drop);
        try (Connection connection = database.getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute("ALTER TABLE latchkey_orders ADD CHECK (buyer <> 'bo')");
        }
        drop.buy(Order.of("refused", "bo", "BOOT", 1));
        drop.end();

        assertThat(runAlone("purge", "--sale", "drop", "--no-ledger")
                        .exitsWith(2)
                        .err())
                .contains("It is a ledger");
        assertThat(run("purge", "--sale", "drop").exitsWith(2).err()).contains("refused", "reconcile --sale drop");
        assertThat(status()).isEqualTo(SaleStatus.ENDED);
    }

    @Test
    @Tag("full")
    void aSalesNameCannotSteerTheTerminalThroughTheLog() throws Exception {
        create("a\u001b(0");
        suspend("a*");

        Process sales = Cli.process(Cli.QUICK_START, "sales", "--redis", redis.url(), "--data", data)
                .redirectErrorStream(true)
                .start();

        assertThat(new String(sales.getInputStream().readAllBytes(), UTF_8))
                .contains("ERROR HistoryTracker: Sale 'a?(0' is suspended")
                .doesNotContain("\u001b");
    }

    @Test
    void usersTextCannotSteerTheTerminal() {
        String text = "a\u001b[2J\u009b\u202e\u0007";
        Sale sale = shop.createSale(text, SaleRules.none());
        sale.load(Map.of(text, 1L));
        sale.buy(Order.of(text, text, text, 1));
        sale.refund(Refund.of(text, text, List.of(new OrderLine(text, 1))));
        sale.markHandled(text, Page.FIRST);

        assertThat(List.of(
                        run("sales"),
                        run("sales", "--json"),
                        run("order", "--sale", text, text),
                        run("order", "--sale", text, text, "--json"),
                        run("order", "--sale", "drop", text),
                        run("order", "--sale", "drop", "1001", text),
                        run("pause", "--sale", "unknown"),
                        run("end", "--sale", text),
                        run("purge", "--sale", text)))
                .allSatisfy(each -> assertThat(each.out() + each.err())
                        .contains("[2J")
                        .doesNotContain("\u001b", "\u009b", "\u202e", "\u0007"));
        assertThat(run("sales", "--json").json().at("/0/name").asString()).isEqualTo(text);
    }
}

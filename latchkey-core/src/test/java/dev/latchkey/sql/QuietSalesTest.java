package dev.latchkey.sql;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StoredSale;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** What quiet sales cost, and that their changes and losses are noticed all the same. */
@Execution(CONCURRENT)
class QuietSalesTest extends SqlFixture {
    private static final int MANY = 120;

    /** The two queues of checks, the audits and the list of names, with some to spare. */
    private static final int SCRIPTS_PER_SECOND = 130;

    QuietSalesTest() {
        super(Dialect.H2);
    }

    @Test
    @Tag("full")
    void manyQuietSalesCostAFixedNumberOfScriptsAndNoWriteEvenWithAReplica() {
        List<Sale> ended = createSales("ended", MANY, true);
        List<Sale> open = createSales("open", MANY / 2, false);
        startReplica();
        Latchkey server = closeLater(Latchkey.builder(redis.url()).replicas(1).connect());
        closeLater(ledger.followAll(server));
        for (Sale each : List.of(ended.get(0), open.get(0))) {
            IntStream.range(0, 5)
                    .forEach(n -> closeLater(server.sale(each.name()).consume("group " + n, event -> {})));
        }
        awaitRecorded(MANY + MANY / 2 + 1);
        awaitQuiet();

        eventually(() -> {
            String changes = redis.info("persistence").get("rdb_changes_since_last_save");
            long startNanos = System.nanoTime();
            long scripts = scriptsDuring(() -> {
                // Long enough for audits, and for the witness of a WAIT to have expired.
                await().pollDelay(ofMillis(2_500)).until(() -> true);
                ledger.status(server.sale(name));
            });
            assertThat(scripts).isLessThan(SCRIPTS_PER_SECOND * (System.nanoTime() - startNanos) / 1_000_000_000);
            assertThat(redis.info("persistence")).containsEntry("rdb_changes_since_last_save", changes);
        });
    }

    @Test
    @Tag("full")
    void anEndedSaleAmongManyNeedNotWaitForItsTurn() {
        createSales("ended", MANY, true);
        IntStream.range(0, 5).forEach(n -> buy("order " + n));
        sale.end();
        closeLater(ledger.followAll(connect(redis.url())));
        awaitRecorded(MANY + 1);

        // Each check sends the sale to the end of its queue, so without hints each refund would take a whole round.
        for (int n = 0; n < 5; n++) {
            String id = "order " + n;
            long scripts = scriptsDuring(() -> {
                awaitQuiet();
                sale.refund(id);
                awaitRow("SELECT state FROM latchkey_orders WHERE order_id = '" + id + "'", "REFUNDED");
            });
            if (n > 0 && scripts < MANY) {
                return;
            }
        }
        throw new AssertionError("Every refund waited for the sale's turn.");
    }

    @Test
    void aClientThatSendsNoHintsReachesTheLedgerAndTheConsumersOfAnEndedSale() {
        Sale silent = connect(urlOfUser("secret", "~*", "+@all")).sale(name);
        buy("sold");
        sale.end();
        Queue<SaleEvent> seen = new ConcurrentLinkedQueue<>();
        closeLater(connect(redis.url()).sale(name).consume("mail", seen::add));
        closeLater(ledger.followAll(client));
        awaitRecorded(1);
        awaitQuiet();

        silent.refund("sold");

        awaitRow("SELECT state FROM latchkey_orders", "REFUNDED");
        eventually(() -> assertThat(seen).hasAtLeastOneElementOfType(SaleEvent.Refunded.class));
    }

    @Test
    void aHoldInAnEndedSaleExpiresForAConsumerThatRests() {
        Queue<SaleEvent> seen = new ConcurrentLinkedQueue<>();
        closeLater(sale.consume("mail", seen::add));
        sale.reserve(boots("held", 1), ofSeconds(1));
        sale.end();

        eventually(() -> assertThat(seen).hasAtLeastOneElementOfType(SaleEvent.Expired.class));
    }

    @Test
    @Tag("full")
    void aQuietLedgerNoticesThatItIsAheadOfRedisAndThatItsMarkWasSetBack() throws Exception {
        Sale other = createSale("other");
        other.end();
        closeLater(ledger.followAll(connect(redis.url())));
        awaitRecorded(2);
        awaitQuiet();

        // As if another server's follower had applied an event that Redis then lost, and had died.
        database.execute("UPDATE latchkey_sales SET last_event_id = '9999999999999-0' WHERE name = '" + name + "'");
        other.markHandled(SqlLedger.GROUP, Page.FIRST);

        eventually(() -> assertThat(sale.info().status()).isEqualTo(SaleStatus.SUSPENDED));
        eventually(() -> assertThat(catchThrowable(other::purge)).isNull());
    }

    @Test
    void aFollowerSuspendsAnEndedSaleThatWentBackAndReportsOneThatIsGone() {
        buy("sold");
        sale.end();
        createSale("gone " + name).end();
        stored.save();
        sale.refund("sold");
        closeLater(ledger.followAll(connect(redis.url())));
        awaitRecorded(2);
        awaitQuiet();

        stored.goBack();
        new StoredSale(redis, "gone " + name).loseAll();

        eventually(() ->
                assertThat(redis.call("HGET", stored.key("meta"), "status")).isEqualTo("suspended"));
        eventually(() -> assertThat(logs.warningsAbout("no longer has sale 'gone " + name))
                .hasSize(1));
    }

    @Test
    @Tag("full")
    void listingManySalesChecksFewAndMissesNoSuspensionPurgeOrCreation() throws Exception {
        List<Sale> ended = createSales("ended", MANY, true);
        Latchkey monitor = connect(redis.url());
        eventually(() -> assertThat(
                        scriptsDuring(() -> assertThat(monitor.sales()).hasSize(MANY + 1)))
                .isLessThan(60));
        awaitQuiet();
        // The longer the time since the last call, the more sales a call checks.
        unlessStalled(() -> {
            var unused = monitor.sales();
            assertThat(scriptsDuring(() -> assertThat(monitor.suspendedSales()).isEmpty()))
                    .isLessThan(60);
        });

        // Twice as many as the routine checks of the one call below could find.
        List<Sale> damaged = ended.subList(0, 100);
        damaged.forEach(each -> {
            new StoredSale(redis, each.name()).lose(List.of("skus"));
            assertThat(each.info().status()).isEqualTo(SaleStatus.SUSPENDED);
        });
        ended.get(MANY - 1).purge();
        createSale("new");
        awaitQuiet();

        assertThat(monitor.suspendedSales()).hasSize(damaged.size());
        assertThat(monitor.sales())
                .contains("new")
                .doesNotContain(ended.get(MANY - 1).name());
    }

    @Test
    @Tag("full")
    void withoutHintsAnOpenSaleIsCheckedOnEveryCallAndRareCallsCheckMore() {
        List<Sale> ended = createSales("ended", MANY, true);
        Latchkey deaf = connect(urlOfUser("secret", "~*", "+@all"));
        assertThat(deaf.suspendedSales()).isEmpty();
        for (Sale open : createSales("open", 3, false)) {
            assertThat(deaf.suspendedSales()).doesNotContainKey(open.name());
            new StoredSale(redis, open.name()).lose(List.of("skus"));
            assertThat(deaf.suspendedSales()).containsKey(open.name());
        }

        ended.forEach(each -> new StoredSale(redis, each.name()).lose(List.of("skus")));
        await().pollDelay(ofSeconds(3)).until(() -> true); // The time between two probes.

        assertThat(deaf.suspendedSales()).hasSize(3 + MANY);
    }

    @Test
    void followAllWaitsForAClientThatHasNotConnectedYet() {
        buy("early");
        network.refuse();
        Latchkey late = closeLater(
                Latchkey.builder(network.url()).timeout(ofMillis(500)).connectLazily());
        eventually(() -> assertThatThrownBy(late::ping).hasMessageContaining(":" + network.port()));
        closeLater(ledger.followAll(late));
        eventually(() -> assertThat(logs.warningsAbout("cannot follow the list of sales"))
                .anyMatch(warning -> warning.contains(":" + network.port())));

        network.heal();

        awaitRow("SELECT order_id FROM latchkey_orders", "early");
    }

    private List<Sale> createSales(String prefix, int count, boolean end) {
        return IntStream.range(0, count)
                .mapToObj(n -> {
                    Sale created = createSale(prefix + " " + n);
                    if (end) {
                        created.end();
                    }
                    return created;
                })
                .toList();
    }

    private void awaitRecorded(int sales) {
        awaitRow("SELECT COUNT(*) FROM latchkey_sales WHERE applied_events > 0", Integer.toString(sales));
    }

    private void awaitRow(String query, String row) {
        eventually(() -> assertThat(database.rows(query)).containsExactly(row));
    }

    /** Waits until Redis has gone without a write for longer than the checks that follow a change take. */
    private void awaitQuiet() {
        eventually(() -> {
            String changes = redis.info("persistence").get("rdb_changes_since_last_save");
            await().pollDelay(ofMillis(400)).until(() -> true);
            assertThat(redis.info("persistence")).containsEntry("rdb_changes_since_last_save", changes);
        });
    }

    private long scriptsDuring(Runnable work) {
        redis.call("CONFIG", "RESETSTAT");
        work.run();
        return calls(redis, "evalsha");
    }

    /** Counts a command's calls, with those of its subcommands. */
    static long calls(LocalRedis server, String command) {
        return server.info("commandstats").entrySet().stream()
                .filter(stats -> stats.getKey().startsWith("cmdstat_" + command))
                .mapToLong(stats -> Long.parseLong(stats.getValue().split("[=,]", -1)[1]))
                .sum();
    }
}

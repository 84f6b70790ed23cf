package dev.latchkey.server.recovery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.Cli;
import dev.latchkey.server.local.DataFolder;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StockLevel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Each client of the shop is gone before the next step, so only the ledger remembers what Redis has lost. */
class RecoverCommandTest {
    @AutoClose
    private final LocalRedis redis = LocalRedis.start();

    private final HikariDataSource database = new HikariDataSource();
    private final SqlLedger ledger = SqlLedger.on(database);
    private DataFolder.Publication published;

    @TempDir
    Path data;

    @BeforeEach
    void openLedger() {
        DataFolder folder = new DataFolder(data);
        published = folder.publishRedisUrl(redis.url());
        database.setJdbcUrl(folder.jdbcUrl());
        database.setMaximumPoolSize(2);
        SqlSchema.migrate(database);
    }

    @AfterEach
    void stop() {
        database.close();
        published.close();
    }

    @Test
    void aDryRunWritesNothingAndALaterRunOpensWhatAnEarlierOneRecovered() {
        record("drop", sale -> {});
        redis.call("FLUSHALL");

        assertThat(run("recover", "--sale", "drop", "--dry-run", "--resume")
                        .exitsWith(0)
                        .out())
                .contains("would be recovered", "From the ledger: 1 order");
        assertThat(redis.call("KEYS", "*drop*")).isEmpty();

        assertThat(run("recover", "--sale", "drop").exitsWith(0).err()).contains("latchkey resume --sale drop");
        assertStatus("drop", SaleStatus.PAUSED);
        run("recover", "--sale", "drop", "--dry-run", "--resume").exitsWith(0);
        assertStatus("drop", SaleStatus.PAUSED);
        assertThat(run("recover", "--sale", "drop", "--resume").exitsWith(0).out())
                .contains("nothing to recover");
        assertStatus("drop", SaleStatus.OPEN);
    }

    @Test
    void allGoesOnPastAFailureAndOpensOnlyWhatWasOpen() {
        record("a-reused", Sale::end);
        record("open", sale -> {});
        record("paused", Sale::pause);
        redis.call("FLUSHALL");
        sell("a-reused", sale -> {});
        sell("healthy", Sale::pause);

        Cli all = run("recover", "--all", "--resume", "--json").exitsWith(2);

        assertThat(all.err()).contains("'a-reused' failed");
        assertThat(all.json().get(0).get("error").asString()).isNotBlank();
        assertThat(all.json().values())
                .map(each -> each.get("sale").asString() + " "
                        + each.at("/recovery/needed").asString(""))
                .containsExactly("a-reused ", "healthy false", "open true", "paused true");
        assertStatus("healthy", SaleStatus.PAUSED);
        assertStatus("open", SaleStatus.OPEN);
        assertStatus("paused", SaleStatus.PAUSED);
    }

    @Test
    void theOrdersToRefundArePrintedByEveryRun() {
        record("drop", sale -> {});
        redis.call("FLUSHALL");
        sell("drop", sale -> sale.buy(Order.of("too-late", "bo\nb", "BOOT", 7)));
        assertThat(run("recover", "--sale", "drop", "--dry-run").exitsWith(1).out())
                .contains("would have to be refunded");

        assertThat(run("recover", "--sale", "drop").exitsWith(1).out())
                .containsPattern("too-late +bo\\\\u000ab +SOLD +OVERSOLD +7 x BOOT");
        JsonNode again = run("recover", "--sale", "drop", "--json").exitsWith(1).json();
        assertThat(again.at("/0/recovery/displaced").toString()).isEqualTo("""
                        [{"id":"too-late","buyer":"bo\\nb","lines":[{"sku":"BOOT","quantity":7}],\
                        "state":"SOLD","cause":"OVERSOLD"}]""");
    }

    @Test
    void anImportNeitherCreatesALostSaleNorLoadsACopyOfIt() throws IOException {
        record("drop", sale -> {});
        redis.call("FLUSHALL");

        assertThat(runImport("--dry-run").exitsWith(4).err()).contains("latchkey recover --sale drop");
        assertThat(runImport().exitsWith(4).err()).contains("latchkey recover --sale drop");
        Cli.run("import", "--sample", "--sale", "drop", "--redis", redis.url(), "--jdbc", database.getJdbcUrl())
                .exitsWith(4);
        assertThat(redis.call("KEYS", "*drop*")).isEmpty();

        try (Latchkey shop = Latchkey.connect(redis.url())) {
            Sale copy = shop.createSale("drop", SaleRules.none());
            runImport().exitsWith(4);
            assertThat(copy.info().total()).isZero();
        }
        run("recover", "--sale", "drop").exitsWith(0);
        runImport().exitsWith(0);
        assertStatus("drop", SaleStatus.PAUSED);
    }

    @Test
    void anImportNeedsAnAnswerFromTheLedgerButNoTables() throws IOException {
        String absent = "jdbc:h2:file:" + data.resolve("absent") + ";IFEXISTS=TRUE";
        assertThat(runImport("--jdbc", absent).exitsWith(3).err()).contains("Nothing was loaded", "--no-ledger");
        assertThat(redis.call("KEYS", "*drop*")).isEmpty();

        runImport("--jdbc", "jdbc:h2:mem:").exitsWith(0);
    }

    @Test
    void aLedgerLeftFromARehearsalDoesNotHarmAnotherRedis() throws IOException {
        record("drop", sale -> {});
        try (LocalRedis production = LocalRedis.start();
                Latchkey shop = Latchkey.connect(production.url())) {
            assertThat(runImport("--redis", production.url()).exitsWith(4).err())
                    .contains("--no-ledger");
            runImport("--redis", production.url(), "--no-ledger").exitsWith(0);
            run("reconcile", "--redis", production.url()).exitsWith(1);
            assertThat(shop.suspendedSales()).isEmpty();

            shop.createSale("real", SaleRules.none());
            assertThat(run("recover", "--sale", "real", "--redis", production.url())
                            .exitsWith(2)
                            .err())
                    .contains("--jdbc");
            assertThat(ledger.sales()).containsExactly("drop");
        }
    }

    @Test
    void withNoLedgerAMissingKeyIsMadeAgainAndNothingHoldsUpThePurge() {
        sell("drop", sale -> {});
        redis.call("DEL", redis.call("KEYS", "*:sale:levels:drop"));
        assertThat(run("reconcile", "--no-ledger").exitsWith(1).out()).contains("Suspended because", "recover");

        run("recover", "--all", "--no-ledger", "--resume").exitsWith(0);

        assertStatus("drop", SaleStatus.OPEN);
        try (Latchkey shop = Latchkey.connect(redis.url())) {
            shop.sale("drop").end();
            shop.sale("drop").purge();
            assertThat(shop.sales()).isEmpty();
        }
    }

    @Test
    void withNoLedgerATrimmedSaleIsMadeAgainFromItsCheckpoint() {
        sell("drop", sale -> {
            sale.updateRules(SaleRules.none().withRetention(Duration.ofSeconds(1)));
            await().atMost(Duration.ofMinutes(1)).until(() -> sale.info().orders() == 0);
        });
        String before = run("stock", "--sale", "drop", "--json").out();
        redis.call("DEL", redis.call("KEYS", "*:sale:levels:drop"));

        run("recover", "--sale", "drop", "--no-ledger", "--resume").exitsWith(0);

        assertThat(run("stock", "--sale", "drop", "--json").out()).isEqualTo(before);
        run("reconcile", "--no-ledger").exitsWith(0);
    }

    @Test
    void noLedgerDoesNotOverruleOneThatKnowsMore() {
        record("drop", sale -> {});
        redis.call("FLUSHALL");
        sell("drop", sale -> {});
        run("reconcile").exitsWith(1);

        assertThat(run("recover", "--sale", "drop", "--no-ledger", "--resume")
                        .exitsWith(4)
                        .err())
                .contains("another ledger");

        run("recover", "--sale", "drop", "--resume").exitsWith(0);
        assertThat(run("stock", "--sale", "drop", "--json").json().at("/0/sold").asInt())
                .isEqualTo(6);
    }

    @Test
    void aLedgerOfAnEarlierReleaseServes() throws Exception {
        record("drop", sale -> {});
        redis.call("FLUSHALL");
        for (Object[] command : new Object[][] {{"rebuild"}, {"reconcile"}, {"import", "--sample"}, {"recover"}}) {
            ReconcileAndRebuildTest.execute(database, "DROP TABLE IF EXISTS latchkey_displaced_orders");
            ReconcileAndRebuildTest.execute(database, "ALTER TABLE latchkey_levels DROP COLUMN IF EXISTS shortfall");
            ReconcileAndRebuildTest.execute(database, "DELETE FROM latchkey_schema WHERE version >= 3");
            Cli.run(command, "--sale", "drop", "--data", data).exitsWith(0);
        }
    }

    @Test
    void itNeedsOneKnownSaleOrAllAndALedger() {
        assertThat(run("recover").exitsWith(2).err()).contains("--sale NAME or --all");
        run("recover", "--all", "--sale", "drop").exitsWith(2);
        assertThat(run("recover", "--sale", "typo").exitsWith(2).err()).contains("typo");
        assertThat(run("recover", "--all").exitsWith(0).err()).contains("no sales");
        Cli.run("recover", "--all", "--redis", redis.url(), "--data", data.resolve("other"))
                .exitsWith(2);
        assertThat(data.resolve("other")).doesNotExist();
    }

    @Test
    void theAdvisedCommandNamesAnySale() throws IOException {
        String name = "-it's $HOME; 双十一";
        String words = LossChecks.command(name).replace("latchkey recover", "printf %s");
        Process shell = new ProcessBuilder(
                        "sh", Files.writeString(data.resolve("advice"), words).toString())
                .start();

        assertThat(shell.getInputStream()).hasBinaryContent(("--sale=" + name).getBytes(UTF_8));
    }

    /** Sells 3 of 10 boots, under an id that no other call of this uses. */
    private void sell(String name, Consumer<Sale> then) {
        try (Latchkey shop = Latchkey.connect(redis.url())) {
            Sale sale = shop.createSale(name, SaleRules.none());
            sale.load(Map.of("BOOT", 10L));
            sale.buy(Order.of("order-" + System.nanoTime(), "ann", "BOOT", 3));
            then.accept(sale);
        }
    }

    private void record(String name, Consumer<Sale> then) {
        sell(name, then.andThen(ledger::catchUp));
    }

    private void assertStatus(String name, SaleStatus status) {
        try (Latchkey shop = Latchkey.connect(redis.url())) {
            assertThat(shop.sale(name).info().status()).isEqualTo(status);
            assertThat(shop.sale(name).stock("BOOT")).isEqualTo(new StockLevel("BOOT", 10, 7, 0, 3));
        }
    }

    private Cli runImport(String... flags) throws IOException {
        Path file = Files.writeString(data.resolve("stock.csv"), "SKU,Qty\nBOOT,10\n");
        return Cli.run("import", file, "--sale", "drop", "--data", data, flags);
    }

    private Cli run(Object... words) {
        return Cli.run(words, "--data", data);
    }
}

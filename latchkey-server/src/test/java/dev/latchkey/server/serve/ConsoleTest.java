package dev.latchkey.server.serve;

import static dev.latchkey.server.serve.Browser.MARKUP;
import static dev.latchkey.server.serve.Browser.PATIENCE;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.Candidacy;
import dev.latchkey.server.http.Access;
import dev.latchkey.server.http.Tokens;
import dev.latchkey.server.local.DataFolder;
import dev.latchkey.server.serve.Browser.Screen;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.Refund;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StockLimits;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;

/** The console during a sale, in Chromium. The service has a Redis Cluster, and the PostgreSQL of {@code .ci/with-databases}. */
@Tag("full")
@StartsService
class ConsoleTest {
    private static final String SCHEMA = "console_" + System.nanoTime();
    private static final Duration HOLD = Duration.ofHours(1);
    private static final String UUID = "3f2b8c1e-7a44-4c1b-9d0e-5b6f1a2c3d4e";
    private static final AtomicInteger SERIAL = new AtomicInteger();

    private static String database;
    private static FaultProxy toDatabase;
    private static LocalCluster cluster;
    private static Latchkey latchkey;
    private static Service service;

    @RegisterExtension
    final Browser page = new Browser();

    @BeforeAll
    static void start(@TempDir Path folder) throws SQLException {
        database =
                Objects.requireNonNull(System.getenv("LATCHKEY_POSTGRESQL_URL"), "Run this under .ci/with-databases.");
        execute("CREATE SCHEMA " + SCHEMA);
        int port = URI.create(database.substring("jdbc:".length())).getPort();
        toDatabase = FaultProxy.to(port);
        cluster = LocalCluster.builder(3).replicas(0).failureTimeout(PATIENCE).start();
        latchkey = Latchkey.builder(cluster.url()).timeout(PATIENCE).connect();
        String jdbcUrl = database.replace(":" + port + "/", ":" + toDatabase.port() + "/") + "&currentSchema=" + SCHEMA;
        service = new Service(
                new ServiceSettings(
                        new Access(InetAddress.getLoopbackAddress(), 0, Tokens.NONE, 256),
                        new DataFolder(folder),
                        Optional.of(cluster.url()),
                        Optional.of(jdbcUrl),
                        true,
                        Map.of()),
                List.of());
    }

    @AfterAll
    static void stop() throws SQLException {
        service.close();
        latchkey.close();
        cluster.close();
        toDatabase.close();
        execute("DROP SCHEMA " + SCHEMA + " CASCADE");
    }

    @ParameterizedTest
    @EnumSource
    void anOrderIsFoundByItsIdWithAllItsLinesAndItsHistory(Screen screen) throws IOException {
        Sale sale = newSale(Map.of("BOOT", 10L, "HAT", 10L, "GLOVE", 10L, "SCARF", 10L, MARKUP, 10L));
        sale.reserve(Order.of(UUID, "ann.lee@example.com", "BOOT", 1), HOLD);
        sale.amend(
                UUID,
                2,
                List.of("BOOT", "HAT", "GLOVE", "SCARF", MARKUP).stream()
                        .map(sku -> new OrderLine(sku, 3))
                        .toList());
        sale.confirm(UUID);
        sale.refund(Refund.of("r1", UUID, List.of(new OrderLine("BOOT", 1))));
        sale.refund(Refund.of("r2", UUID, List.of(new OrderLine("BOOT", 1))).withoutRestock());
        sale.reserve(Order.of(MARKUP, MARKUP, "HAT", 3), HOLD);
        sale.recount("count", Map.of("HAT", 1L), Instant.now());
        sale.cancel("never-placed");
        page.use(screen);
        page.open(service.url(), sale.name());
        page.shows("orders", "ann.lee@example.com", "revision 2", "2 refunded, of which 1 written off", "and 2 more");
        page.shows("levels", "2 units short");

        page.submit("order-id", " " + UUID + "\u00a0");
        page.shows("order", "Sold", "ann.lee@example.com", "3 × SCARF", "3 × HAT", "3 × " + MARKUP);
        assertThat(page.text("order"))
                .containsSubsequence("Held 1 × BOOT", "Amended", "Confirmed", "(refund 'r1')", "not restocked");
        if (screen == Screen.DESKTOP) {
            page.inspect("order");
        }

        page.submit("order-id", UUID.substring(0, 8));
        page.shows("order", "has no order '3f2b8c1e'");
        page.submit("order-id", "never-placed");
        page.shows("order", "no order of it was accepted");
        page.click("#orders button");
        page.shows("order", "Order " + MARKUP, "Held until");
        assertThat(page.isInView("order-title")).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void soldOutSkusAreCountedAndListedAndPagingKeepsTheFocus(Screen screen) throws IOException {
        Sale sale = newSale(IntStream.range(0, 5_000)
                .boxed()
                .collect(toMap("SKU-%04d"::formatted, n -> n % 25 == 24 ? 0L : 1L + n % 9)));
        sale.buy(Order.of("last-one", "ann", "SKU-0009", 1));
        page.use(screen);
        page.open(service.url(), sale.name());
        page.shows("sold-out", "201");

        page.click("#list-sold-out");
        page.eventually(() -> assertThat(skusShown()).hasSize(200).startsWith("SKU-0009", "SKU-0024"));
        page.shows("found", "200 on this page");
        if (screen == Screen.DESKTOP) {
            page.inspect("sold-out");
        }
        page.find("next").sendKeys(Keys.ENTER);
        page.eventually(() -> assertThat(skusShown()).containsExactly("SKU-4999"));
        assertThat(page.focused()).isEqualTo(page.find("next"));
        assertThat(page.find("next").getDomAttribute("aria-disabled")).isEqualTo("true");
        page.find("previous").sendKeys(Keys.ENTER);
        page.eventually(() -> assertThat(skusShown()).startsWith("SKU-0009"));
        assertThat(page.focused()).isEqualTo(page.find("previous"));

        page.driver().executeScript("document.querySelector('#levels [data-sku=SKU-0399]').focus()");
        sale.refund("last-one");
        page.eventually(() -> assertThat(skusShown()).startsWith("SKU-0024").endsWith("SKU-4999"));
        assertThat(page.focused().getAccessibleName()).isEqualTo("Restock SKU-0399");
        page.shows("sold-out", "200");
    }

    @ParameterizedTest
    @EnumSource
    void aSearchShowsNoSkuAsAMatchThatIsNone(Screen screen) {
        page.use(screen);
        page.open(
                service.url(),
                newSale(Map.of("BOOT-42", 1L, "BOOT-43", 1L, "HAT", 1L, " ODD", 1L, "ODD", 1L, "RED HAT", 1L))
                        .name());
        page.shows("levels", "HAT");

        for (String pasted : List.of(" BOOT-42", "BOOT-42 ", "\u200bBOOT-42\u00a0")) {
            page.paste("find", pasted);
            page.shows("found", "Found “BOOT-42”.");
            assertThat(skusShown()).containsExactly("BOOT-42");
        }
        for (String pasted : List.of("BOOT-41", "boot-42", "B".repeat(300))) {
            page.paste("find", pasted);
            page.shows("levels", "No SKU is or starts with “" + pasted);
        }
        page.paste("find", "BOOT-4");
        page.shows("found", "No SKU is exactly “BOOT-4”");
        assertThat(skusShown()).containsExactly("BOOT-42", "BOOT-43");
        page.paste("find", "RED\u00a0HAT");
        page.eventually(() -> assertThat(skusShown()).containsExactly("RED HAT"));
        page.paste("find", " ODD");
        page.eventually(() -> assertThat(skusShown()).containsExactly(" ODD"));
    }

    @ParameterizedTest
    @EnumSource
    void pauseResumeAndRestockActOnlyOnceTheyAreConfirmed(Screen screen) throws IOException {
        Sale sale = latchkey.createSale(screen == Screen.PHONE ? ".." : MARKUP, SaleRules.none());
        sale.load(Map.of(MARKUP, 0L));
        page.use(screen);
        page.open(service.url(), sale.name());

        page.click("#switch");
        page.shows("confirm", "Pause " + sale.name() + "?");
        page.press(Keys.ENTER);
        page.hides("confirm");
        assertThat(sale.info().status()).isEqualTo(SaleStatus.OPEN);
        for (SaleStatus wanted : List.of(SaleStatus.PAUSED, SaleStatus.OPEN)) {
            page.click("#switch");
            assertThat(sale.info().status()).isNotEqualTo(wanted);
            page.click("#confirm-yes");
            page.shows("status", wanted == SaleStatus.OPEN ? "Open" : "Paused");
            assertThat(sale.info().status()).isEqualTo(wanted);
        }

        page.click("#levels button");
        for (String wrong : List.of("0", "-5", "1.5", "1,000", "1e3", "1000000000001")) {
            page.submit("units", wrong);
            page.shows("confirm-trouble", "Give a whole number");
        }
        page.paste("units", "50");
        page.shows("confirm-yes", "Add 50 units");
        if (screen == Screen.DESKTOP) {
            page.inspect("restock");
        }
        new Actions(page.driver()).doubleClick(page.find("confirm-yes")).perform();
        page.shows("available", "50");
        assertThat(sale.stock(MARKUP).total()).isEqualTo(50);
        sale.end();
        page.hides("switch");
    }

    @Test
    void aRestockWhoseReplyIsLostAddsItsUnitsOnceEvenAfterAReload() throws Exception {
        Sale sale = newSale(Map.of("BOOT", 0L));
        try (FaultProxy network = toService()) {
            page.open(urlOf(network), sale.name());
            page.click("#levels button");
            Interception first = network.holdRequest("POST /console/restock");
            page.submit("units", "7");
            first.awaitCaught(PATIENCE);
            page.driver().navigate().refresh();
            first.release();
            page.shows("available", "7");

            page.click("#levels button");
            page.shows("confirm-trouble", "The 7 units may have been added");
            network.refuse();
            network.cut();
            page.click("#confirm-yes");
            page.shows("confirm-trouble", "The service does not answer", "may have been added");
            network.heal();
            page.click("#confirm-yes");
            page.hides("confirm");
            assertThat(sale.stock("BOOT").total()).isEqualTo(7);

            page.click("#levels button");
            page.submit("units", "7");
            page.shows("available", "14");
        }
    }

    @Test
    void cancelsOfUnknownIdsAreNoOrdersAndARushOnASoldOutSkuShows() throws IOException {
        Sale sale = newSale(Map.of("BOOT", 100_000L, "GONE", 0L));
        sale.updateRules(SaleRules.none().withBuyerLimit(2).withRetention(Duration.ofDays(90)));
        sale.buy(Order.of("real", "ann", "BOOT", 1));
        IntStream.range(0, 30).forEach(n -> sale.cancel("unknown-" + n));
        page.open(service.url(), sale.name());
        page.shows("rules", "2 units of a SKU per buyer", "keeps orders for 90 days");
        page.shows("orders-note", "of 1 accepted");
        assertThat(page.text("orders")).contains("real").doesNotContain("unknown");

        Client shop = new Client(service.url());
        page.eventually(() -> {
            sale.cancel("unknown-" + SERIAL.incrementAndGet());
            shop.put("/v1/sales/" + sale.name() + "/orders/late", Client.order("bob", "GONE", 1))
                    .problem(409, "SOLD_OUT");
            assertThat(page.text("refused")).matches("[1-9].*/s");
            assertThat(page.text("accepted")).isEqualTo("0/s");
        });
        page.shows("refusals", "Sold out");
        page.eventually(() -> {
            String id = "order-" + SERIAL.incrementAndGet();
            sale.buy(Order.of(id, "buyer-of-" + id, "BOOT", 1));
            assertThat(page.text("accepted")).matches("[1-9].*/s");
        });
        page.eventually(() -> assertThat(page.driver().executeScript("""
                return [...document.querySelectorAll('canvas')].map(canvas => canvas.getContext('2d')
                    .getImageData(0, 0, canvas.width, canvas.height).data
                    .some((red, i, pixels) => i % 4 == 0 && pixels[i + 3] > 200 && Math.abs(red - pixels[i + 2]) > 60)).join()"""))
                .as("whether each chart has a coloured line")
                .isEqualTo("true,true"));
        page.inspect("rush");
    }

    @Test
    void theLargestNumbersStayWholeAndTheSaleStaysInTheAddress() throws IOException {
        Sale sale = latchkey.createSale("warehouse-clearance-of-the-whole-northern-region", SaleRules.none());
        sale.load(Map.of("BOOT-WINTER-FUR-LINED-42", StockLimits.TOTAL, "HAT", StockLimits.TOTAL));
        sale.buy(Order.of(UUID, "ann", "BOOT-WINTER-FUR-LINED-42", StockLimits.QUANTITY));
        sale.reserve(Order.of("4006381333931", "bob", "BOOT-WINTER-FUR-LINED-42", StockLimits.QUANTITY), HOLD);
        sale.buy(Order.of("2027010112030000000042", "cy", "BOOT-WINTER-FUR-LINED-42", 1));
        sale.pause();
        page.open(service.url());
        page.eventually(() -> assertThat(page.driver().getCurrentUrl()).contains("#sale="));

        page.click("option[value=" + sale.name() + "]");
        page.shows("name", sale.name());
        page.driver().navigate().refresh();

        page.shows("available", "1,997,999,999,999");
        page.shows("sold-note", "under 1%");
        page.shows("levels", "1,000,000,000,000");
        page.shows("orders", "1,000,000,000 ×");
        page.inspect("large-numbers");

        page.click("#levels [data-sku=HAT]");
        page.submit("units", "1");
        page.shows("confirm-trouble", "Nothing was added. A SKU can have 1,000,000,000,000 units in all.");
    }

    @Test
    void holdersAreShownAsPidAtHost() throws Exception {
        String process =
                ProcessHandle.current().pid() + "@" + InetAddress.getLocalHost().getHostName();
        try (Latchkey holder = Latchkey.connect(cluster.url());
                Latchkey waiter = Latchkey.connect(cluster.url())) {
            for (int i = 0; i < 5; i++) {
                holder.readWriteLock("prices").readLock().acquire(PATIENCE);
            }
            holder.semaphore(MARKUP, 4).acquire(PATIENCE);
            holder.lock("nightly").acquire(PATIENCE);
            var unused = waiter.lock("nightly").acquireAsync(PATIENCE);
            Candidacy candidacy = holder.elect("mailer", term -> {});
            page.open(service.url(), newSale(Map.of()).name());

            page.shows(
                    "locks",
                    "prices Read lock 5 readers " + process,
                    "and 2 more",
                    MARKUP + " Semaphore 1 of 4 permits " + process,
                    "mailer Leader " + process,
                    "nightly " + process + " then " + process);
            assertThat(page.text("locks")).doesNotContain("latchkey:");
            page.inspect("locks");
            candidacy.close();
        }
    }

    /** The page's timers fire in order, so a stall of the browser or of this JVM cannot put the 3 s before the notice. */
    @ParameterizedTest
    @EnumSource
    void aHungServiceIsNoticedWithinThreeSecondsAndTheBannerStaysInView(Screen screen) throws IOException {
        Sale sale = newSale(IntStream.range(0, 12).boxed().collect(toMap(n -> "SKU-" + n, n -> 5L)));
        page.use(screen);
        try (FaultProxy network = toService()) {
            page.open(urlOf(network), sale.name());
            page.shows("levels", "SKU-0");
            page.shows("pulse", "Live");
            page.scrollToEnd();

            network.silence();

            assertThat(page.driver().executeAsyncScript("setTimeout(() => arguments[0](pulse.textContent), 3000)"))
                    .isEqualTo("Not live");
            page.shows("trouble", "The service does not answer");
            assertThat(page.isInView("trouble")).isTrue();
            if (screen == Screen.DESKTOP) {
                page.inspect("hung");
            }
            network.heal();
            page.shows("pulse", "Live");
            page.hides("trouble");
        }
    }

    @Test
    void aFrozenShardIsToldFromAHungService() {
        Sale sale = newSale(Map.of("BOOT", 5L));
        page.open(service.url(), sale.name());
        page.shows("available", "5");
        LocalRedis shard = cluster.primaryOf(sale.name());

        shard.freeze();
        try {
            page.shows("trouble", "Redis does not answer");
            page.shows("available", "5");
        } finally {
            shard.thaw();
        }

        page.shows("pulse", "Live");
    }

    @Test
    void whileTheLedgerFailsThePageSaysSoAndTheRestWorks() throws IOException {
        Sale sale = newSale(Map.of("BOOT", 5L));
        page.open(service.url(), sale.name());
        page.shows("lag-note", "up to date");

        toDatabase.refuse();
        toDatabase.cut();
        try {
            sale.buy(Order.of("during", "ann", "BOOT", 2));
            page.shows("ledger-trouble", "The ledger is not recording this sale", "database cannot be reached");
            page.shows("pulse", "Live");
            page.submit("order-id", "during");
            page.shows("order", "Bought 2 × BOOT");
            page.click("#switch");
            page.click("#confirm-yes");
            page.shows("status", "Paused");
            assertThat(page.text("data")).doesNotContain("password", "is lost", "Hikari");
            page.inspect("ledger-failing");
        } finally {
            toDatabase.heal();
        }

        page.shows("lag-note", "up to date");
        page.hides("ledger-trouble");
    }

    private static Sale newSale(Map<String, Long> stock) {
        Sale sale = latchkey.createSale("drop-" + SERIAL.incrementAndGet(), SaleRules.none());
        sale.load(stock);
        return sale;
    }

    private List<String> skusShown() {
        List<?> skus = (List<?>) page.driver()
                .executeScript(
                        "return [...document.querySelectorAll('#levels tbody .lead bdi')].map(sku => sku.textContent)");
        return skus.stream().map(String::valueOf).toList();
    }

    private static FaultProxy toService() {
        return FaultProxy.to(URI.create(service.url()).getPort());
    }

    private static String urlOf(FaultProxy network) {
        return "http://127.0.0.1:" + network.port();
    }

    private static void execute(String statement) throws SQLException {
        try (Connection connection = DriverManager.getConnection(database);
                Statement sql = connection.createStatement()) {
            sql.execute(statement);
        }
    }
}

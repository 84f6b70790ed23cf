package dev.latchkey.server.serve;

import static dev.latchkey.server.serve.Client.hold;
import static dev.latchkey.server.serve.Client.order;
import static dev.latchkey.server.serve.Client.tree;
import static dev.latchkey.server.serve.Services.ADMIN_TOKEN;
import static dev.latchkey.server.serve.Services.ORDER_TOKEN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.Cli;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The service with its default settings, on a Redis that loses data. */
@Tag("full")
@StartsService
class LossTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final String SALE = "/v1/sales/drop";
    private static final String STOCK = "{'stock': {'A': 100}}";

    @AutoClose
    private final LocalRedis redis = LocalRedis.start();

    private Service service;
    private Client api;

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        service.close();
    }

    @Test
    void aSaleUnderThePurgedOnesNameIsRecordedBesideIt() {
        serve(true);
        for (int round = 1; round <= 3; round++) {
            api.put(SALE, STOCK).ok();
            assertThat(buy("round-" + round, round)).isEqualTo(round);
            api.post(SALE + "/end").ok();
            awaitLedger();
            assertThat(api.get(SALE + "/ledger").ok().get("state").asString()).isEqualTo("OK");
            await().atMost(PATIENCE).until(() -> api.call("DELETE", SALE).status() < 300);
        }

        assertThat(api.get("/actuator/health").status()).isEqualTo(200);
    }

    /** That release deletes only the keys that it knows. */
    @Test
    void aPurgeByTheFirstReleaseIsNoLossToTheConsoleOrTheCommands() {
        serve(true);
        api.put(SALE, STOCK).ok();
        api.post(SALE + "/end").ok();
        awaitLedger();

        String unlink = "for _, key in ipairs(ARGV) do redis.call('DEL', redis.call('KEYS', key)[1]) end";
        redis.call("EVAL", unlink, "0", "*:meta:drop", "*:levels:drop", "*:skus:drop", "*:events:drop");

        assertThat(api.get("/console/summary?sale=drop").ok().get("absence").asString())
                .isEqualTo("PURGED");
        assertThat(api.get("/console/sales").ok().at("/alerts/total").asInt()).isZero();
        assertThat(run("sales").exitsWith(0).out()).doesNotContain("drop");
    }

    @Test
    void afterACrashBackToASnapshotItStopsSellingAndRecoversToExactlyTheStock()
            throws IOException, InterruptedException {
        serve(true);
        api.put(SALE, STOCK).ok();
        assertThat(buy("saved", 20)).isEqualTo(20);
        api.put(SALE + "/orders/held", hold("ann", "A", 1, 600)).ok();
        assertThat(api.put(SALE + "/groups/shipping", "{'handled': ''}").status())
                .isEqualTo(204);
        redis.call("SAVE");
        assertThat(buy("lost", 40)).isEqualTo(40);
        api.put(SALE + "/adjustments/delivery", "{'sku': 'A', 'delta': 5}").ok();
        awaitLedger();

        redis.restart();

        assertThat(buy("meanwhile", 1)).isZero();
        await().atMost(PATIENCE)
                .untilAsserted(
                        () -> api.put(SALE + "/orders/1", order("bo", "A", 1)).problem(503, "SALE_SUSPENDED"));
        api.post(SALE + "/orders/held/confirm").problem(503, "SALE_SUSPENDED");
        JsonNode suspended = api.get(SALE).ok();
        assertThat(suspended.get("status").asString()).isEqualTo("SUSPENDED");
        assertThat(suspended.get("suspensionReason").asString()).isNotBlank();
        assertThat(suspended.get("sold").asInt()).isEqualTo(20);
        assertDownButReady("EVENTS_LOST");
        assertThat(detail(api.post(SALE + "/resume").problem(409, "SALE_CONFLICT")))
                .contains("recover");
        api.put(SALE, STOCK).problem(409, "SALE_LOST");
        assertThat(run("stock", "--sale", "drop").exitsWith(0).err()).contains("latchkey recover --sale drop");

        assertThat(run("recover", "--all", "--resume").exitsWith(0).out())
                .contains("recovered; it is open", "From the ledger: 40 orders");

        api.post(SALE + "/orders/held/confirm").ok();
        Storefront storefront = Storefront.start(URI.create(service.url()).getPort(), "drop", "own");
        assertThat(storefront.exitsWith(0).lines().filter(line -> line.startsWith("Shipped")))
                .hasSize(20 + 40 + 2);
        assertThat(buy("later", 60)).isEqualTo(43);
        api.get(SALE + "/stock/A").is("{'sku':'A', 'total':105, 'available':0, 'held':0, 'sold':105, 'shortfall':0}");
        assertThat(api.get(SALE).ok().has("suspensionReason")).isFalse();
        assertThat(event("RESTORED").at("/order/state").asString()).isEqualTo("SOLD");
        assertThat(event("TOTAL_RESTORED").get("stock")).isEqualTo(tree("{'sku':'A', 'delta':5}"));
        assertThat(event("HOLDS_EXTENDED").get("extendedMillis").asLong()).isPositive();
        await().atMost(PATIENCE).untilAsserted(() -> api.get("/actuator/health").ok());
        run("reconcile").exitsWith(0);
    }

    @Test
    void aLostSaleIsNotCreatedAgainButComesBackByTheAdminRoute() throws IOException {
        serve(true);
        api.put(SALE, STOCK).ok();
        assertThat(buy("sold", 3)).isEqualTo(3);
        awaitLedger();
        service.close();
        redis.call("FLUSHALL");
        serve(true);

        assertThat(detail(api.put(SALE, STOCK).problem(409, "SALE_LOST"))).contains("latchkey recover --sale drop");
        assertThat(runImport().exitsWith(4).err()).contains("latchkey recover --sale drop");
        assertDownButReady("SALE_MISSING");
        assertThat(api.get("/console/sales").ok().get("names")).isEqualTo(Client.tree("['drop']"));
        assertThat(api.get(SALE + "/recovery").ok().get("fromLedger").asInt()).isEqualTo(3);
        api.get(SALE).problem(404, "NO_SUCH_SALE");

        api.post(SALE + "/recover")
                .is("{'dryRun':false, 'needed':true, 'status':'PAUSED', 'wasOpen':true, 'fromLedger':3, 'fromRedis':0,"
                        + "'missingEvents':0, 'displaced':[]}");
        assertThat(api.put(SALE, STOCK).ok().at("/sale/available").asInt()).isEqualTo(97);
        runImport().exitsWith(0);
        await().atMost(PATIENCE).untilAsserted(() -> api.get("/actuator/health").ok());
    }

    @Test
    void aRebuiltSaleShowsItsRestoredOrdersAndIsExportedAsWhole() throws IOException {
        serve(true);
        api.put(SALE, STOCK).ok();
        assertThat(buy("sold", 1)).isEqualTo(1);
        awaitLedger();
        service.close();
        redis.call("FLUSHALL");
        serve(true);
        api.post(SALE + "/recover").ok();

        assertThat(api.get(SALE + "/events").ok().findValues("order"))
                .containsExactly(api.get(SALE + "/orders").ok().at("/items/0"));
        run("export", "orders", "--sale", "drop").exitsWith(0);
    }

    @Test
    void theNameOfAnEndedSaleIsFreeAfterAPurgeButNotAfterALoss() throws IOException {
        serve(true);
        api.put(SALE, STOCK).ok();
        assertThat(buy("sold", 3)).isEqualTo(3);
        api.post(SALE + "/end").ok();
        awaitLedger();
        service.close();
        redis.call("FLUSHALL");
        serve(true);

        assertThat(detail(api.put(SALE, STOCK).problem(409, "SALE_LOST"))).contains("latchkey rebuild --sale drop");
        assertThat(runImport().exitsWith(4).err()).contains("latchkey rebuild --sale drop");

        run("rebuild", "--sale", "drop").exitsWith(0);
        api.post(SALE + "/end").ok();
        await().atMost(PATIENCE).until(() -> api.call("DELETE", SALE).status() == 204);
        api.put(SALE, STOCK).ok();
    }

    @Test
    void withoutALedgerASaleThatIsBornSuspendedIsNotLoadedUntilTheLossIsAccepted() throws IOException {
        serve(false);
        api.put(SALE, STOCK).ok();
        assertThat(buy("sold", 3)).isEqualTo(3);
        redis.call("FLUSHALL");
        api.put(SALE + "/orders/1", order("bo", "A", 1)).problem(404, "NO_SUCH_SALE");

        assertThat(runImport().exitsWith(4).err()).contains("is suspended");
        api.put(SALE, STOCK).problem(503, "SALE_SUSPENDED");
        assertThat(runImport().exitsWith(4).err()).contains("is suspended");
        assertThat(api.get(SALE).ok().get("total").asInt()).isZero();
        await().atMost(PATIENCE).until(() -> api.get("/actuator/health").status() == 503);
        api.post(SALE + "/recover").problem(404, "NO_LEDGER");

        api.post(SALE + "/resume").ok();
        assertThat(api.put(SALE, STOCK).ok().at("/sale/status").asString()).isEqualTo("OPEN");
    }

    private void serve(boolean ledger) {
        service = Services.start(folder, Services.TOKENS, 256, Optional.of(redis.url()), ledger);
        api = new Client(service.url()).bearing(ADMIN_TOKEN);
    }

    /** Returns how many of the orders were accepted. */
    private long buy(String prefix, int orders) {
        return IntStream.range(0, orders)
                .filter(n -> api.put(SALE + "/orders/" + prefix + n, order("ann", "A", 1))
                                .status()
                        == 200)
                .count();
    }

    private void awaitLedger() {
        JsonNode events = api.get(SALE).ok().get("events");
        await().atMost(PATIENCE)
                .until(() -> api.get(SALE + "/ledger").ok().get("applied").equals(events));
    }

    private void assertDownButReady(String state) {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(
                                api.get("/actuator/prometheus").response().body())
                        .contains("latchkey_ledger_sales{state=\"" + state + "\"} 1.0"));
        Client.Answer health = api.get("/actuator/health");
        assertThat(health.status()).isEqualTo(503);
        assertThat(health.json()
                        .at("/components/latchkey/details/lostSales/drop")
                        .asString())
                .contains("recover");
        assertThat(api.bearing(ORDER_TOKEN).get("/actuator/health").response().body())
                .contains("DOWN")
                .doesNotContain("drop");
        api.get("/actuator/health/readiness").ok();
    }

    private JsonNode event(String type) {
        return api.get(SALE + "/events?limit=1000").ok().get("items").values().stream()
                .filter(event -> event.get("type").asString().equals(type))
                .findFirst()
                .orElseThrow();
    }

    private static String detail(JsonNode problem) {
        return problem.get("detail").asString();
    }

    private Cli runImport() throws IOException {
        return run("import", Files.writeString(folder.resolve("stock.csv"), "SKU,Qty\nA,100\n"), "--sale", "drop");
    }

    private Cli run(Object... words) {
        return Cli.run(words, "--redis", redis.url(), "--data", folder);
    }
}

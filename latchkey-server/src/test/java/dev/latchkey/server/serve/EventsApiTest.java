package dev.latchkey.server.serve;

import static dev.latchkey.server.serve.Client.hold;
import static dev.latchkey.server.serve.Client.order;
import static dev.latchkey.server.serve.Client.tree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import dev.latchkey.sql.SqlLedger;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** What a program in another language relies on: following events, the description of the API, and the example. */
@StartsService
class EventsApiTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final int MAX_CALLS = 4;

    private static Service service;

    private final Client admin = new Client(service.url()).bearing(Services.ADMIN_TOKEN);
    private final Client shop = admin.bearing(Services.ORDER_TOKEN);
    private final Client reader = admin.bearing(Services.READ_TOKEN);
    private final String name = UUID.randomUUID().toString();
    private final String sale = "/v1/sales/" + name;

    @BeforeAll
    static void start(@TempDir Path folder) {
        service = Services.start(folder, Services.TOKENS, MAX_CALLS, Optional.empty(), true);
    }

    @AfterAll
    static void stop() {
        service.close();
    }

    @BeforeEach
    void createSale() {
        admin.put(sale, "{'stock': {'A': 3}}").ok();
    }

    @Test
    void afterLeavesItsEventOutAndCursorIncludesIt() {
        JsonNode first = reader.get(sale + "/events?after=&limit=1").ok();
        String created = first.at("/items/0/id").asString();

        assertThat(first.get("next").asString()).isEqualTo(created);
        assertThat(types("?after=" + created)).containsExactly("LOADED");
        assertThat(types("?cursor=" + created)).containsExactly("CREATED", "LOADED");
        assertThat(types("?waitSeconds=60")).containsExactly("CREATED", "LOADED");
        reader.get(sale + "/events?waitSeconds=1&after=" + lastEvent()).is("{'items': []}");
        shop.get(sale + "/events").problem(403, "ADMIN_ONLY");
        Stream.of(
                        "waitSeconds=61",
                        "waitSeconds=-1",
                        "waitSeconds=0.5",
                        "after=x",
                        "after=&cursor=",
                        "cursor=&waitSeconds=1")
                .forEach(query -> reader.get(sale + "/events?" + query).problem(400, "INVALID_REQUEST"));
    }

    @Test
    void readersThatWaitAreLimitedAndAllGetTheNextEvent() {
        String wait = sale + "/events?waitSeconds=60&after=" + lastEvent();
        List<CompletableFuture<Client.Answer>> calls = Stream.generate(() -> reader.start("GET", wait, ""))
                .limit(MAX_CALLS + 1)
                .toList();
        await().atMost(PATIENCE).until(() -> calls.stream().anyMatch(CompletableFuture::isDone));
        await().atMost(PATIENCE).until(() -> reader.get(sale + "/events").status() == 200);

        shop.put(sale + "/orders/1", order("ann", "A", 1)).ok();

        assertThat(calls.stream()
                        .map(CompletableFuture::join)
                        .map(answer -> answer.status() == 200
                                ? answer.json().at("/items/0/type").asString()
                                : answer.json().get("code").asString()))
                .containsExactlyInAnyOrder("BOUGHT", "BOUGHT", "BOUGHT", "BOUGHT", "OVERLOADED");
    }

    @Test
    void aCursorThatRedisDoesNotHaveIsGone() {
        reader.get(sale + "/events?cursor=1-1").problem(410, "CURSOR_GONE");
        admin.put(sale + "/groups/mail", "{'handled': '1-1'}").problem(410, "CURSOR_GONE");
        admin.post(sale + "/end").ok();
        String follow = sale + "/events?waitSeconds=60&after=" + lastEvent();
        CompletableFuture<Client.Answer> waiting = reader.start("GET", follow, "");

        await().atMost(PATIENCE).until(() -> admin.call("DELETE", sale).status() == 204);

        assertThat(waiting.join().problem(410, "CURSOR_GONE").get("detail").asString())
                .contains("purged", "read again");
        reader.get("/v1/sales/misspelt/events?after=1-1").problem(404, "NO_SUCH_SALE");
    }

    @Test
    void theReadTokenOnlyAdvancesAGroupThatAnOperatorHasMade() {
        String group = sale + "/groups/mail";
        String atLast = "{'handled': '" + lastEvent() + "'}";
        reader.put(group, atLast).problem(403, "ADMIN_ONLY");
        reader.get(group).problem(404, "NO_SUCH_GROUP");

        assertThat(admin.put(group, "{'handled': ''}").status()).isEqualTo(204);
        reader.get(group).is("{'handled': ''}");
        assertThat(reader.put(group, atLast).status()).isEqualTo(204);
        assertThat(reader.put(group, "{'handled': ''}").status()).isEqualTo(204);
        reader.get(group).is(atLast);
        reader.call("DELETE", group).problem(403, "ADMIN_ONLY");

        String ledgers = sale + "/groups/" + SqlLedger.GROUP;
        await().atMost(PATIENCE).untilAsserted(() -> reader.get(ledgers).is(atLast));
        assertThat(admin.put(ledgers, atLast).status()).isEqualTo(204);
        reader.put(ledgers, atLast).problem(403, "ADMIN_ONLY");
    }

    @Test
    void answersFitTheDescriptionAndWhatTheyAlwaysHaveIsRequired() {
        DescribedApi api = new DescribedApi(admin);
        String line = "[{'sku': 'A', 'quantity': 1}]";
        String count = "{'units': {'A': 0, 'B': 9, 'Z': 1}, 'asOf': '" + Instant.now() + "'}";
        Stream.of(
                        admin.put(sale, "{'stock': {'A': 4}}"),
                        admin.post(sale + "/stock", "{'stock': {'B': 1}}"),
                        admin.put(sale + "/rules", "{'buyerLimit': 9, 'closesAt': '2100-01-01T00:00:00Z'}"),
                        admin.put(sale + "/limit-groups/g", "{'unitsPerBuyer': 9, 'skus': ['A']}"),
                        admin.put(sale + "/orders/1", hold("ann", "A", 1, 900)),
                        admin.get(sale + "/orders/1"),
                        admin.post(sale + "/orders/1/amend", "{'revision': 1, 'lines': [{'sku': 'A', 'quantity': 2}]}"),
                        admin.post(sale + "/orders/1/extend", "{'holdSeconds': 999}"),
                        admin.post(sale + "/orders/1/confirm"),
                        admin.put(sale + "/refunds/r", "{'orderId': '1', 'lines': " + line + "}"),
                        admin.post(sale + "/orders/1/refund"),
                        admin.post(sale + "/orders/2/cancel"),
                        admin.put(sale + "/orders/3", order("bo", "B", 1)),
                        admin.put(sale + "/orders/4", order("bo", "B", 1)),
                        admin.get(sale + "/sold-out"),
                        admin.put(sale + "/adjustments/a", "{'sku': 'A', 'delta': 1}"),
                        admin.post(sale + "/recounts/c/preview", count),
                        admin.put(sale + "/recounts/c", count),
                        admin.post(sale + "/pause"),
                        admin.get("/v1/sales"),
                        admin.put("/v1/locks/" + name + "/leases/" + name, "{'leaseSeconds': 1}"),
                        admin.post("/v1/locks/" + name + "/leases/of-another-caller/renew"),
                        admin.get(sale + "/events?after=1-1"))
                .forEach(api::check);
        assertThat(admin.put(sale + "/groups/mail", "{'handled': ''}").status()).isEqualTo(204);
        await().atMost(PATIENCE).until(() -> admin.get(sale + "/ledger").ok().has("position"));
        Stream.of(
                        "",
                        "/stock",
                        "/stock/A",
                        "/sold-out/count",
                        "/orders",
                        "/recent-orders",
                        "/limit-groups",
                        "/events",
                        "/events?limit=1",
                        "/groups/mail",
                        "/reconciliation",
                        "/ledger",
                        "/recovery")
                .forEach(path -> api.check(admin.get(sale + path)));

        // The manual says when each of these is absent; it takes a loss, a backlog or a new ledger.
        assertThat(api.optionalButAlwaysThere())
                .containsExactly("LedgerStatus.position", "Recovery.status", "Sale.available", "Sale.held");
        assertThat(api.schema("Event").get("required"))
                .containsExactlyInAnyOrderElementsOf(tree("['id', 'time', 'type']"));
        assertThat(api.schema("EventType").get("enum")).map(JsonNode::asString).contains("BOUGHT", "HOLDS_EXTENDED");
    }

    @Test
    @Tag("full")
    void theStorefrontSellsAndShipsEachOrderOnceAlthoughAnswersAreLost() throws IOException, InterruptedException {
        assertThat(admin.put(sale + "/groups/shipping", "{'handled': ''}").status())
                .isEqualTo(204);
        try (FaultProxy network = FaultProxy.to(URI.create(service.url()).getPort())) {
            List<Interception> lost = Stream.of(
                            "\"holdSeconds\"", "/confirm", "\"leaseSeconds\"", "/renew", "\"handled\"")
                    .map(network::dropReply)
                    .toList();

            assertThat(storefront(network, "a/1 ?").exitsWith(0))
                    .containsSubsequence("Sold a/1 ?", "Shipped a/1 ? to ann (token ");
            for (Interception answer : lost) {
                answer.awaitCaught(PATIENCE);
            }

            shop.put(sale + "/orders/slow", hold("ann", "A", 1, 1)).ok();
            await().atMost(PATIENCE).until(() -> types("").contains("EXPIRED"));
            assertThat(storefront(network, "slow").exitsWith(0))
                    .containsSubsequence("Refunded slow", "Not sold. EXPIRED");

            List<Storefront> rivals = List.of(storefront(network, "b"), storefront(network, "c"));
            assertThat((rivals.get(0).exitsWith(0) + rivals.get(1).exitsWith(0))
                            .lines()
                            .filter(line -> line.startsWith("Shipped")))
                    .map(line -> line.substring(0, line.indexOf(" to ")))
                    .containsExactlyInAnyOrder("Shipped b", "Shipped c");

            network.dropReply("\"holdSeconds\"");
            assertThat(storefront(network, "late").exitsWith(0)).startsWith("Not sold. SOLD_OUT");
        }
        assertThat(shop.get(sale + "/orders/late").ok().get("state").asString()).isEqualTo("CANCELLED");
        assertThat(shop.get(sale + "/stock/A").ok().get("sold").asInt()).isEqualTo(3);
    }

    @Test
    @Tag("full")
    void theStorefrontPaysBackACancelledOrderButNotOneThatMayHaveShipped() throws IOException, InterruptedException {
        try (FaultProxy network = FaultProxy.to(URI.create(service.url()).getPort())) {
            // An earlier run has stopped between its cancel and its refund.
            shop.put(sale + "/orders/stopped", hold("ann", "A", 1, 900)).ok();
            shop.post(sale + "/orders/stopped/cancel").ok();
            assertThat(storefront(network, "stopped").exitsWith(0))
                    .contains("Refunded stopped")
                    .doesNotContain("Charged");

            Interception confirm = network.holdRequest("/confirm");
            Storefront late = storefront(network, "old");
            confirm.awaitCaught(PATIENCE);
            shop.post(sale + "/orders/old/confirm").ok();
            admin.put(sale + "/rules", "{'retentionSeconds': 1}").ok();
            await().atMost(PATIENCE).until(() -> shop.get(sale + "/orders/old").status() == 404);
            confirm.release();

            assertThat(late.exitsWith(1)).contains("UNKNOWN_ORDER").doesNotContain("Refunded");
        }
    }

    private Storefront storefront(FaultProxy network, String orderId) throws IOException {
        return Storefront.start(network.port(), name, orderId);
    }

    private List<String> types(String query) {
        return reader.get(sale + "/events" + query).ok().findValuesAsString("type");
    }

    private String lastEvent() {
        JsonNode events = reader.get(sale + "/events").ok().get("items");
        return events.get(events.size() - 1).get("id").asString();
    }
}

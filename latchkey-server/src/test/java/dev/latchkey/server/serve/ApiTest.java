package dev.latchkey.server.serve;

import static dev.latchkey.server.serve.Client.encoded;
import static dev.latchkey.server.serve.Client.hold;
import static dev.latchkey.server.serve.Client.order;
import static dev.latchkey.server.serve.Client.tree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayInputStream;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The service as it is with no flags. */
@StartsService
class ApiTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private static Service service;
    private static Client api;

    private final String sale = "/v1/sales/" + UUID.randomUUID();

    @BeforeAll
    static void start(@TempDir Path folder) {
        service = Services.local(folder);
        api = new Client(service.url());
    }

    @AfterAll
    static void stop() {
        service.close();
    }

    @BeforeEach
    void createSale() {
        api.put(sale, "{'rules': {'buyerLimit': 3}, 'stock': {'A': 5, 'B': 1}}").ok();
    }

    @Test
    void anOrderThatIsSentTwiceDeductsOnce() {
        api.put(sale + "/orders/1", order("ann", "A", 2)).is("{'status':'ACCEPTED', 'state':'SOLD', 'repeat':false}");
        api.put(sale + "/orders/1", order("ann", "A", 2)).is("{'status':'ACCEPTED', 'state':'SOLD', 'repeat':true}");

        api.get(sale + "/stock/A").is("{'sku':'A', 'total':5, 'available':3, 'held':0, 'sold':2, 'shortfall':0}");
        api.get(sale + "/orders/1")
                .is("{'id':'1', 'state':'SOLD', 'buyer':'ann', 'lines':[{'sku':'A', 'quantity':2}],"
                        + "'revision':0, 'refunded':[], 'writtenOff':[]}");
    }

    @Test
    void anOrdersHistoryIsFoundByItsExactId() {
        api.put(sale + "/orders/1", hold("ann", "A", 2, 600)).ok();
        api.post(sale + "/orders/1/confirm").ok();

        JsonNode history = api.get(sale + "/orders/1/history").ok();

        assertThat(history.get("steps").findValuesAsString("description")).containsExactly("Held 2 × A", "Confirmed");
        assertThat(api.get(sale + "/orders/1%20/history").status()).isEqualTo(404);
    }

    @Test
    void aCrowdBuysExactlyTheStock() {
        var calls = IntStream.range(0, 60)
                .mapToObj(n -> api.start("PUT", sale + "/orders/" + n, order("b" + n, "A", 1)))
                .toList();

        assertThat(calls.stream().map(call -> call.join().status()))
                .containsOnly(200, 409)
                .filteredOn(status -> status == 200)
                .hasSize(5);
        assertThat(api.get(sale + "/reconciliation").ok().get("verdict").asString())
                .isEqualTo("CONSISTENT");
    }

    @Test
    void aHoldIsConfirmedCancelledOrExpires() {
        api.put(sale + "/orders/paid", hold("ann", "A", 1, 600)).ok();
        api.put(sale + "/orders/left", hold("bo", "A", 1, 600)).ok();
        api.put(sale + "/orders/late", hold("cy", "A", 1, 1)).ok();
        assertThat(api.get(sale + "/orders/paid").ok().get("expiresAt").asString())
                .matches("\\d{4}-.*T.*Z");

        assertThat(api.post(sale + "/orders/paid/confirm").ok().get("state").asString())
                .isEqualTo("SOLD");
        assertThat(api.post(sale + "/orders/paid/refund").ok().get("state").asString())
                .isEqualTo("REFUNDED");
        assertThat(api.post(sale + "/orders/left/cancel").ok().get("state").asString())
                .isEqualTo("CANCELLED");
        await().atMost(PATIENCE).until(() -> api.get(sale).ok().get("held").asInt() == 0);
        api.post(sale + "/orders/late/confirm").problem(409, "EXPIRED");
    }

    @Test
    void eachRefusalHasItsCodeAndIsCounted() {
        api.put(sale + "/orders/1", order("ann", "A", 3)).ok();

        assertThat(api.put(sale + "/orders/2", order("bo", "B", 2))
                        .problem(409, "SOLD_OUT")
                        .get("sku")
                        .asString())
                .isEqualTo("B");
        api.put(sale + "/orders/2", order("ann", "A", 1)).problem(409, "BUYER_LIMIT");
        api.put(sale + "/orders/2", order("bo", "C", 1)).problem(409, "UNKNOWN_SKU");
        api.put(sale + "/orders/1", order("bo", "A", 1)).problem(409, "ID_REUSED");
        api.post(sale + "/orders/2/confirm").problem(409, "UNKNOWN_ORDER");
        assertThat(api.post(sale + "/orders/1/cancel")
                        .problem(409, "WRONG_STATE")
                        .get("state")
                        .asString())
                .isEqualTo("SOLD");
        api.put(sale + "/adjustments/up", "{'sku':'A', 'delta':1000000000000}").problem(409, "TOTAL_LIMIT");
        api.put(sale + "/adjustments/down", "{'sku':'A', 'delta':-3}").problem(409, "SOLD_OUT");
        api.post(sale + "/pause").ok();
        api.put(sale + "/orders/2", order("bo", "A", 1)).problem(409, "NOT_OPEN");

        assertThat(api.get(sale.replace("/v1/sales/", "/console/summary?sale="))
                        .ok()
                        .get("refusals"))
                .isEqualTo(tree("{'SOLD_OUT':2, 'BUYER_LIMIT':1, 'UNKNOWN_SKU':1, 'ID_REUSED':1, 'UNKNOWN_ORDER':1,"
                        + "'WRONG_STATE':1, 'TOTAL_LIMIT':1, 'NOT_OPEN':1}"));
    }

    @Test
    void whatIsMissingNeverReadsAsSoldOut() {
        api.put("/v1/sales/nowhere/orders/1", order("ann", "A", 1)).problem(404, "NO_SUCH_SALE");
        api.get(sale + "/stock/C").problem(404, "NO_SUCH_SKU");
        api.get(sale + "/orders/1").problem(404, "NO_SUCH_ORDER");
        api.get("/v2").problem(404, "NO_SUCH_PATH");
        api.get("/actuator/env").problem(404, "NO_SUCH_PATH");
        Client.Answer posted = api.post(sale + "/orders/1");
        posted.problem(405, "METHOD_NOT_ALLOWED");
        assertThat(posted.header("Allow")).contains("PUT", "GET");
    }

    @Test
    void anOperatorRunsASaleFromLoadToPurge() {
        api.start("POST", sale + "/stock", "{'stock': {'A': 9, 'B': 1, 'C': 2}}")
                .join()
                .is("{'added':['C'], 'unchanged':['B'], 'differing':{'A':5}}");
        api.put(sale + "/adjustments/r1", "{'sku':'C', 'delta':4}").is("{'status':'ACCEPTED', 'repeat':false}");
        assertThat(api.put(sale + "/rules", "{'opensAt': '2020-11-11T08:00:00+08:00'}")
                        .ok()
                        .get("rules"))
                .isEqualTo(tree("{'opensAt': '2020-11-11T00:00:00Z'}"));
        api.put(sale, "{}").problem(409, "SALE_CONFLICT");
        assertThat(api.post(sale + "/pause").ok().get("status").asString()).isEqualTo("PAUSED");
        assertThat(api.post(sale + "/resume").ok().get("status").asString()).isEqualTo("OPEN");
        api.put(sale + "/orders/1", order("ann", "C", 6)).ok();
        api.post(sale + "/orders/2/cancel").ok();
        api.call("DELETE", sale).problem(409, "SALE_CONFLICT");
        assertThat(api.post(sale + "/end").ok().get("status").asString()).isEqualTo("ENDED");

        List<JsonNode> events = all(sale + "/events");
        assertThat(events)
                .map(event -> event.get("type").asString())
                .containsExactly(
                        "CREATED",
                        "LOADED",
                        "LOADED",
                        "LOADED",
                        "ADJUSTED",
                        "RULES_CHANGED",
                        "STATUS_CHANGED",
                        "STATUS_CHANGED",
                        "BOUGHT",
                        "CANCELLED_EARLY",
                        "STATUS_CHANGED");
        assertThat(events.get(4).get("stock")).isEqualTo(tree("{'sku':'C', 'delta':4, 'adjustmentId':'r1'}"));
        assertThat(events.get(8).get("order"))
                .isEqualTo(tree("{'id':'1', 'state':'SOLD', 'buyer':'ann', 'lines':[{'sku':'C', 'quantity':6}]}"));
        await().atMost(PATIENCE)
                .until(() -> api.get(sale + "/ledger").ok().get("applied").asInt() == events.size());

        assertThat(api.put(sale + "/groups/mail", "{'handled': ''}").status()).isEqualTo(204);
        api.call("DELETE", sale).problem(409, "SALE_CONFLICT");
        assertThat(api.call("DELETE", sale + "/groups/mail").status()).isEqualTo(204);
        await().atMost(PATIENCE).until(() -> api.call("DELETE", sale).status() == 204);
        api.get(sale).problem(404, "NO_SUCH_SALE");
    }

    @Test
    void listsComeInPages() {
        api.start("POST", sale + "/stock", "{'stock': {'a+b&c': 1, 'd,e': 1, '靴': 1}}")
                .join()
                .ok();
        IntStream.range(0, 5)
                .forEach(n ->
                        api.put(sale + "/orders/" + n, order("b" + n, "A", 1)).ok());
        List.of("p1", "p2", "p3")
                .forEach(name -> api.put("/v1/sales/" + name, "{}").ok());

        assertThat(all(sale + "/stock"))
                .map(level -> level.get("sku").asString())
                .containsExactly("A", "B", "a+b&c", "d,e", "靴");
        assertThat(all(sale + "/orders")).map(order -> order.get("id").asInt()).containsExactly(0, 1, 2, 3, 4);
        assertThat(all(sale + "/recent-orders"))
                .map(order -> order.get("id").asInt())
                .containsExactly(4, 3);
        assertThat(all("/v1/sales")).map(JsonNode::asString).isSorted().containsSequence("p1", "p2", "p3");
        for (String query : List.of("limit=0", "limit=1001", "limit=many", "cursor=nonsense", "cursor=%FF")) {
            api.get(sale + "/orders?" + query).problem(400, "INVALID_REQUEST");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a/b", "../..", ".", "..", "a\\b", "100%", "%2F", "%252F", "a;b=c", "..;", "双十一 👢", " x ", "a+b",
                "a?b#c", "x.json", "{x}", "a\nb", "/", "//", "*", "<b>\"", "${x}"
            })
    void namesHoldAnyText(String text) {
        String path = "/v1/sales/" + encoded(text);
        put(path, Map.of("stock", Map.of(text, 2)));
        put(
                path + "/orders/" + encoded(text),
                Map.of("buyer", text, "lines", List.of(Map.of("sku", text, "quantity", 1))));

        assertThat(api.get(path).ok().get("name").asString()).isEqualTo(text);
        assertThat(all(path + "/orders"))
                .map(order -> order.get("id").asString())
                .containsExactly(text);
        assertThat(api.get(path + "/stock/" + encoded(text)).ok().get("sold").asInt())
                .isEqualTo(1);
        assertThat(api.get(path + "/stock?sku=" + encoded(text)).ok().findValuesAsString("sku"))
                .containsExactly(text);
        put(path + "/limit-groups/" + encoded(text), Map.of("unitsPerBuyer", 1, "skus", List.of(text)));
        assertThat(all(path + "/limit-groups"))
                .map(group -> group.get("name").asString())
                .containsExactly(text);
        put(
                path + "/refunds/" + encoded(text),
                Map.of("orderId", text, "lines", List.of(Map.of("sku", text, "quantity", 1))));
        api.post(path + "/orders/" + encoded(text) + "/refund").ok();
    }

    @Test
    void theLongestNamesFitInAPath() {
        namesHoldAnyText("靴".repeat(256));
        api.put(sale + "/orders/" + "x".repeat(257), order("ann", "A", 1)).problem(400, "INVALID_REQUEST");
    }

    @Test
    void aSemicolonThatIsNotEncodedIsStillPartOfTheId() {
        api.put(sale + "/orders/cart;1", order("ann", "A", 1)).ok();
        api.put(sale + "/orders/cart;2", order("ann", "A", 1)).ok();

        assertThat(all(sale + "/orders"))
                .map(order -> order.get("id").asString())
                .containsExactly("cart;1", "cart;2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"%FF", "%D1%A5%D7%D3", "100%", "%00", "a b", "a;%FF", "a;%"})
    void aPathThatIsNotEncodedTextIsRefused(String id) {
        assertThat(api.raw("POST " + sale + "/orders/" + id + "/cancel HTTP/1.1", "Host: localhost"))
                .startsWith("HTTP/1.1 400")
                .contains("application/problem+json", "INVALID_REQUEST");
        assertThat(all(sale + "/orders")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'buyer':'b', 'lines':[{'sku':'A', 'quantity':1.5}]}              | 'lines[0].quantity' must be a whole number
            {'buyer':'b', 'lines':[{'sku':'A', 'quantity':'1'}]}              | 'lines[0].quantity' must be a whole number
            {'buyer':'b', 'lines':[{'sku':'A', 'quantity':true}]}             | 'lines[0].quantity' must be a whole number
            {'buyer':'b', 'lines':[{'sku':'A', 'quantity':0}]}                | must be from 1 to
            {'buyer':'b', 'lines':[{'sku':'A', 'quantity':18446744073709551617}]} | out of range
            {'buyer':'b', 'lines':[{'sku':'A'}]}                              | 'lines[0].quantity' is required
            {'buyer':'b', 'lines':[{'sku':123, 'quantity':1}]}                | 'lines[0].sku' must be text
            {'buyer':'b', 'lines':[{'sku':'A', 'quantity':1, 'quantity':2}]}  | Duplicate
            {'buyer':'b', 'lines':[{'sku':'A', 'quantity':1}], 'hold':60}     | 'hold' is not a field of this call. The fields there are buyer, holdSeconds, lines.
            {'buyer':'b', 'sku':'A', 'quantity':1}                            | 'lines' is required
            {'buyer':'b', 'lines':[{'sku':'A', 'quantity':1}], 'holdSeconds':0}  | A hold must be
            {'buyer':'b', 'lines':[{'sku':'A', 'quantity':1}], 'holdSeconds':''} | 'holdSeconds' must be a whole number
            {'buyer':'b', 'lines':[{'sku':'A', 'quantity':1}], 'holdSeconds':9223372036854775807} | A hold must be
            {'buyer':'b', 'lines':[{'sku':'A', 'quantity':1}]} {}             | one JSON object
            {'buyer':null, 'lines':[{'sku':'A', 'quantity':1}]}               | 'buyer' is required
            {'buyer':'b', 'lines':[null]}                                     | 'lines[0]' is required
            {'buyer':'b', 'lines':[]}                                         | number of lines
            {'buyer':'b', 'lines':{'A':1}}                                    | 'lines' must be an array
            {'buyer':'b',                                                     | not valid JSON
            null                                                              | one JSON object
            []                                                                | one JSON object
            ``                                                                | body is missing
            """)
    void aBadOrderIsRefusedWithItsCause(String body, String cause) {
        assertThat(api.put(sale + "/orders/1", body)
                        .problem(400, "INVALID_REQUEST")
                        .get("detail")
                        .asString())
                .contains(cause);
        assertThat(all(sale + "/orders")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'stock': {'A': -1}}",
                "{'stock': {'': 1}}",
                "{'stock': {'A': 1.5}}",
                "{'stock': {'A': null}}",
                "{'stock': {'A': 1, 'A': 2}}",
                "{'rules': {'opensAt': '2030-01-01T09:00:00'}}",
                "{'status': 'SUSPENDED'}",
                "{'buyerLimit': 1}"
            })
    void aBadSaleIsNotHalfCreated(String body) {
        api.put(sale + "-new", body).problem(400, "INVALID_REQUEST");
        api.get(sale + "-new").problem(404, "NO_SUCH_SALE");
    }

    @Test
    void cartsAndBodiesHaveLimits() {
        String lines = String.join(",", Collections.nCopies(101, "{'sku':'A', 'quantity':1}"));
        api.put(sale + "/orders/1", "{'buyer':'b', 'lines':[" + lines + "]}").problem(400, "INVALID_REQUEST");

        String padding = " ".repeat(256 * 1024);
        api.put(sale + "/orders/1", padding + order("b", "A", 1)).problem(413, "BODY_TOO_LARGE");
        api.start(
                        "PUT",
                        sale + "/orders/1",
                        BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(new byte[300_000])))
                .join()
                .problem(413, "BODY_TOO_LARGE");
        api.put(sale + "-padded", padding + "{}").ok();
        api.put(sale + "-padded", padding.repeat(16) + "{}").problem(413, "BODY_TOO_LARGE");
    }

    @Test
    void aCallThatCannotBeUnderstoodOrAnsweredOrdersNothing() {
        String body = order("ann", "A", 1);
        api.with("Content-Type", "application/x-www-form-urlencoded")
                .put(sale + "/orders/1", body)
                .problem(415, "NOT_JSON");
        api.with("Accept", "text/xml").put(sale + "/orders/1", body).problem(406, "NOT_ACCEPTABLE");

        assertThat(all(sale + "/orders")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "Origin, https://shop.example",
        "Origin, null",
        "Origin, http://127.0.0.1:1",
        "Sec-Fetch-Site, cross-site",
        "Sec-Fetch-Site, same-site"
    })
    void aPageFromAnotherSiteCannotEndASale(String header, String value) {
        api.with(header, value).post(sale + "/end").problem(403, "FOREIGN_SITE");

        assertThat(api.with("Origin", service.url())
                        .get(sale)
                        .ok()
                        .get("status")
                        .asString())
                .isEqualTo("OPEN");
    }

    @ParameterizedTest
    @CsvSource({
        "shop.example, 403",
        "127.0.0.1.shop.example, 403",
        "localhost.shop.example:80, 403",
        "localhost:9000, 200",
        "[::1]:80, 200"
    })
    void onlyThisMachinesOwnNamesAreAnswered(String host, int status) {
        assertThat(api.raw("GET " + sale + " HTTP/1.1", "Host: " + host, "Origin: http://" + host))
                .startsWith("HTTP/1.1 " + status);
    }

    @Test
    void aLinkFromAnotherSiteOpensTheConsoleButNotInAFrame() {
        Client.Answer page = api.with("Sec-Fetch-Site", "cross-site").get("/");

        assertThat(page.status()).isEqualTo(200);
        assertThat(page.header("Content-Security-Policy")).contains("default-src 'self'", "frame-ancestors 'none'");
        assertThat(api.get("/assets/uplot.js").status()).isEqualTo(200);
    }

    @Test
    void healthMetricsAndTheDescriptionAreServed() {
        api.put(sale + "/orders/1", order("ann", "A", 1)).ok();

        assertThat(api.get("/actuator/health").ok().get("status").asString()).isEqualTo("UP");
        assertThat(api.get("/actuator/prometheus").response().body())
                .contains("latchkey_stock_calls_total{call=\"buy\"", "http_server_requests_seconds_count");
        JsonNode description = api.get("/v1/openapi.json").ok();
        assertThat(description
                        .get("paths")
                        .get("/v1/sales/{sale}/orders/{orderId}")
                        .at("/put/responses")
                        .propertyNames())
                .contains("200", "409", "429", "503", "504");
        assertThat(description.at("/components/schemas/NewOrder/required")).isEqualTo(tree("['buyer', 'lines']"));
        assertThat(description.at("/components/schemas/NewRefund/required")).isEqualTo(tree("['lines', 'orderId']"));
        assertThat(description.get("paths").get("/v1/sales/{sale}/stock").at("/get/parameters"))
                .map(parameter -> parameter.get("name").asString()
                        + (parameter.get("schema").has("items") ? "[]" : ""))
                .containsExactly("sale", "sku[]", "cursor", "limit");
        assertThat(description.at("/components/schemas/Recovery/properties").propertyNames())
                .contains("missingEvents", "displaced");
        assertThat(description.findValuesAsString("$ref"))
                .allMatch(ref -> !description.at(ref.substring(1)).isMissingNode());
    }

    private static void put(String path, Map<String, Object> body) {
        api.start("PUT", path, BodyPublishers.ofString(JsonMapper.shared().writeValueAsString(body)))
                .join()
                .ok();
    }

    private static List<JsonNode> all(String path) {
        List<JsonNode> items = new ArrayList<>();
        for (String cursor = ""; cursor != null; ) {
            JsonNode page = api.get(path + "?limit=2" + (cursor.isEmpty() ? "" : "&cursor=" + encoded(cursor)))
                    .ok();
            assertThat(page.get("items").size()).isLessThanOrEqualTo(2);
            page.get("items").forEach(items::add);
            cursor = page.has("next") ? page.get("next").asString() : null;
        }
        return items;
    }
}

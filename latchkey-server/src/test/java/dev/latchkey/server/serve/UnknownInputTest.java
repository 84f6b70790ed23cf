package dev.latchkey.server.serve;

import static dev.latchkey.server.serve.Client.order;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.server.http.Access;
import dev.latchkey.server.http.Tokens;
import dev.latchkey.server.local.DataFolder;
import java.io.ByteArrayInputStream;
import java.net.InetAddress;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;

/** Walks every route that Spring has, those of the libraries too. */
@StartsService
class UnknownInputTest {
    private static final List<Route> ROUTES = new ArrayList<>();

    private static Service service;
    private static Client api;

    private final String sale = "/v1/sales/" + UUID.randomUUID();

    private record Route(String method, String path) {
        String refusal(Client client, String query, BodyPublisher body) {
            return client.start(method, path + query, body)
                    .join()
                    .problem(400, "INVALID_REQUEST")
                    .get("detail")
                    .asString();
        }
    }

    static final class RouteLister {
        RouteLister(List<RequestMappingInfoHandlerMapping> mappings) {
            mappings.forEach(mapping -> mapping.getHandlerMethods().keySet().forEach(route -> {
                assertThat(route.getMethodsCondition().getMethods()).isNotEmpty();
                for (var method : route.getMethodsCondition().getMethods()) {
                    for (String pattern : route.getPatternValues()) {
                        ROUTES.add(new Route(method.name(), pattern.replaceAll("\\{\\w+}|\\*\\*", "x")));
                    }
                }
            }));
        }
    }

    @BeforeAll
    static void start(@TempDir Path folder) {
        Access access = new Access(InetAddress.getLoopbackAddress(), 0, Tokens.NONE, 4);
        service = new Service(
                new ServiceSettings(
                        access, new DataFolder(folder), Optional.empty(), Optional.empty(), false, Map.of()),
                List.of(RouteLister.class));
        api = new Client(service.url());
        assertThat(ROUTES)
                .map(Route::path)
                .contains("/", "/console/locks", "/actuator/health", "/v1/openapi.json", "/v1/sales/x/orders/x/refund");
    }

    @AfterAll
    static void stop() {
        service.close();
    }

    @Test
    void noRouteIgnoresAQueryParameter() {
        for (Route route : ROUTES) {
            assertThat(route.refusal(api, "?quantity=1", BodyPublishers.noBody()))
                    .as("%s", route)
                    .contains("'quantity' is not a query parameter");
            assertThat(route.refusal(api, "?limit=1&limit=2", BodyPublishers.noBody()))
                    .as("%s", route)
                    .containsAnyOf("'limit' is not a query parameter", "'limit' more than once");
        }
    }

    @Test
    void noRouteIgnoresABody() {
        byte[] json = "{\"quantity\": 1}".getBytes(UTF_8);
        Client form = api.with("Content-Type", "application/x-www-form-urlencoded");
        for (Route route : ROUTES) {
            BodyPublisher chunked = BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(json));
            for (BodyPublisher body : List.of(BodyPublishers.ofByteArray(json), chunked)) {
                assertThat(route.refusal(api, "", body))
                        .as("%s", route)
                        .containsAnyOf("takes no body", "'quantity' is not a field", "is required");
            }
            assertThat(form.start(route.method(), route.path(), "limit=1")
                            .join()
                            .response()
                            .body())
                    .as("%s", route)
                    .containsAnyOf("takes no body", "NOT_JSON");
        }
    }

    @Test
    void aRefundThatNamesOneUnitRefundsNone() {
        String refund = sellFive();

        api.start("POST", refund, "{'lines': [{'sku': 'A', 'quantity': 1}]}")
                .join()
                .problem(400, "INVALID_REQUEST");
        for (String query : List.of("?quantity=1", "?quantity", "?=1", "?%FF=1")) {
            api.post(refund + query).problem(400, "INVALID_REQUEST");
        }

        assertThat(api.get(sale).ok().get("sold").asInt()).isEqualTo(5);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "{}", " { }\n", "null"})
    void aBodyThatSaysNothingIsNoBody(String body) {
        Client curl = api.with("Content-Type", "application/x-www-form-urlencoded");

        curl.start("POST", sellFive(), body).join().is("{'status':'ACCEPTED', 'state':'REFUNDED', 'repeat':false}");
    }

    @Test
    void theMetricsKeepTheirOwnParameter() {
        assertThat(api.get("/actuator/prometheus?includedNames=jvm_threads_live_threads")
                        .response()
                        .body())
                .contains("jvm_threads_live_threads")
                .doesNotContain("jvm_memory");
    }

    private String sellFive() {
        api.put(sale, "{'stock': {'A': 5}}").ok();
        api.put(sale + "/orders/1", order("ann", "A", 5)).ok();
        return sale + "/orders/1/refund";
    }
}

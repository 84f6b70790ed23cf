package dev.latchkey.server.serve;

import static dev.latchkey.server.serve.Client.order;
import static dev.latchkey.server.serve.Services.ADMIN_TOKEN;
import static dev.latchkey.server.serve.Services.ORDER_TOKEN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import dev.latchkey.localredis.LocalRedis;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The service as in production: with tokens, on a Redis at the other end of a network. */
@StartsService
class GuardedServiceTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final int MAX_CALLS = 4;

    @TempDir
    static Path folder;

    private static LocalRedis redis;
    private static FaultProxy network;
    private static Service service;

    private final Client anyone = new Client(service.url());
    private final Client shop = anyone.bearing(ORDER_TOKEN);
    private final Client admin = anyone.bearing(ADMIN_TOKEN);
    private final String sale = "/v1/sales/" + UUID.randomUUID();

    @BeforeAll
    static void start() {
        redis = LocalRedis.start();
        network = FaultProxy.to(redis.port());
        service = instance(Map.of());
    }

    private static Service instance(Map<String, Object> properties) {
        return Services.start(folder, Services.TOKENS, MAX_CALLS, Optional.of(network.url()), false, properties);
    }

    @AfterAll
    static void stop() {
        service.close();
        network.close();
        redis.close();
    }

    @BeforeEach
    void createSale() {
        await().atMost(PATIENCE)
                .until(() -> admin.put(sale, "{'stock': {'A': 100}}").status() == 200);
    }

    @AfterEach
    void heal() {
        network.heal();
    }

    @Test
    void everyCallNeedsATokenAndTheOrderTokenOnlyOrders() {
        List<String> shopsMay = new ArrayList<>();
        anyone.get("/v1/openapi.json").ok().get("paths").properties().forEach(path -> {
            for (String name : path.getValue().propertyNames()) {
                String method = name.toUpperCase(Locale.ROOT);
                String target = path.getKey().replaceAll("\\{\\w+}", "x");
                anyone.start(method, target, "{}").join().problem(401, "TOKEN_REQUIRED");
                assertThat(admin.start(method, target, "{}").join().status()).isNotIn(401, 403, 500);
                if (shop.start(method, target, "{}").join().status() != 403) {
                    shopsMay.add(method + " " + target.replace("/v1/sales/x", "."));
                }
            }
        });

        assertThat(shopsMay)
                .containsExactlyInAnyOrder(
                        "PUT /v1/locks/x/leases/x",
                        "POST /v1/locks/x/leases/x/renew",
                        "DELETE /v1/locks/x/leases/x",
                        "GET .",
                        "GET ./stock",
                        "GET ./stock/x",
                        "GET ./sold-out",
                        "GET ./sold-out/count",
                        "GET ./orders/x",
                        "PUT ./refunds/x",
                        "POST ./orders/x/amend",
                        "POST ./orders/x/extend",
                        "POST ./orders/x/confirm-if-available",
                        "PUT ./orders/x",
                        "POST ./orders/x/confirm",
                        "POST ./orders/x/cancel",
                        "POST ./orders/x/refund");
    }

    @Test
    void theReadTokenOnlyReads() {
        Client reader = anyone.bearing(Services.READ_TOKEN);
        anyone.get("/v1/openapi.json").ok().get("paths").properties().forEach(path -> {
            for (String method : path.getValue().propertyNames()) {
                String target = path.getKey().replaceAll("\\{\\w+}", "x");
                Client.Answer answer = reader.start(method.toUpperCase(Locale.ROOT), target, "{}")
                        .join();
                boolean described = path.getValue().get(method).get("security").findValue("readToken") != null;
                assertThat(answer.status() != 403).as(method + " " + target).isEqualTo(described);
                assertThat(described && !method.equals("get") && !(method + target).equals("put/v1/sales/x/groups/x"))
                        .as(method + " " + target)
                        .isFalse();
            }
        });

        for (String read : List.of("", "/stock", "/stock/A", "/sold-out", "/orders", "/limit-groups")) {
            reader.get(sale + read).ok();
        }
        assertThat(reader.get("/actuator/prometheus").status()).isEqualTo(200);
        assertThat(reader.post(sale + "/orders/1/cancel")
                        .problem(403, "ADMIN_ONLY")
                        .get("detail")
                        .asString())
                .isEqualTo("This call needs the order or admin token, not the read token.");
    }

    @Test
    void onlyTheWholeTokenCounts() {
        for (String token : List.of(ADMIN_TOKEN + "x", ADMIN_TOKEN.substring(1), "admin", "")) {
            Client.Answer answer = anyone.bearing(token).get(sale);
            answer.problem(401, "TOKEN_REQUIRED");
            assertThat(answer.header("WWW-Authenticate")).isEqualTo("Bearer");
        }
        anyone.with("Authorization", "bearer " + ORDER_TOKEN).get(sale).ok();
    }

    @Test
    void theConsolesDataAndTheMetricsNeedATokenButHealthDoesNot() {
        for (String panel : List.of("sales", "summary", "levels", "sold-out", "orders", "order", "locks")) {
            shop.get("/console/" + panel + "?sale=x").problem(403, "ADMIN_ONLY");
        }
        anyone.get("/actuator/prometheus").problem(401, "TOKEN_REQUIRED");
        assertThat(anyone.get("/actuator/health/../prometheus").status()).isEqualTo(404);
        assertThat(shop.get("/actuator/prometheus").status()).isEqualTo(200);
        assertThat(anyone.get("/").status()).isEqualTo(200);
        anyone.get("/actuator/health").ok();
        assertThat(anyone.raw("GET /actuator/health/liveness HTTP/1.1", "Host: sale.shop.example"))
                .startsWith("HTTP/1.1 200");
    }

    @Test
    void anUnansweredOrderIsUnknownAndItsRepeatSettlesIt() {
        network.silence();
        var read = shop.start("GET", sale, "");
        var health = anyone.start("GET", "/actuator/health", "");
        shop.put(sale + "/orders/1", order("ann", "A", 1)).problem(504, "OUTCOME_UNKNOWN");
        read.join().problem(503, "REDIS_UNAVAILABLE");
        assertThat(health.join().status()).isEqualTo(503);
        network.heal();

        await().atMost(PATIENCE)
                .until(() -> shop.put(sale + "/orders/1", order("ann", "A", 1)).status() == 200);
        assertThat(shop.get(sale).ok().get("sold").asInt()).isEqualTo(1);
    }

    @Test
    void callsPastTheLimitAreRefusedWhileOperatorsStillGetIn() {
        network.silence();
        var calls = IntStream.range(0, 20)
                .mapToObj(n -> shop.start("PUT", sale + "/orders/" + n, order("ann", "A", 1)))
                .toList();
        await().atMost(PATIENCE)
                .until(() -> calls.stream().filter(CompletableFuture::isDone).count() >= 20 - MAX_CALLS);
        admin.get(sale + "/ledger").problem(404, "NO_LEDGER");
        anyone.get("/actuator/health/liveness").ok();
        network.heal();

        List<Client.Answer> answers =
                calls.stream().map(CompletableFuture::join).toList();
        assertThat(answers)
                .filteredOn(answer -> answer.status() == 429)
                .hasSize(20 - MAX_CALLS)
                .allSatisfy(answer -> {
                    answer.problem(429, "OVERLOADED");
                    assertThat(answer.header("Retry-After")).isEqualTo("1");
                });
        await().atMost(PATIENCE)
                .untilAsserted(() ->
                        assertThat(shop.get(sale).ok().get("sold").asInt()).isBetween(1, MAX_CALLS));
    }

    @Test
    void aFullRedisIsNotARefusal() {
        redis.call("CONFIG", "SET", "maxmemory", "1");
        try {
            shop.put(sale + "/orders/1", order("ann", "A", 1)).problem(503, "REDIS_REFUSED");
        } finally {
            redis.call("CONFIG", "SET", "maxmemory", "0");
        }
    }

    @Test
    void aSecondInstanceSharesTheSaleAndAnswersItsCallsBeforeItStops() throws InterruptedException {
        // The held order must not time out, however long the stop takes to begin.
        try (Service second = instance(Map.of("latchkey.timeout", "30s"))) {
            Client other = new Client(second.url()).bearing(ORDER_TOKEN);
            other.put(sale + "/orders/first", order("ann", "A", 1)).ok();
            Interception held = network.holdRequest("last-order");
            var call = other.start("PUT", sale + "/orders/last-order", order("bo", "A", 1));
            held.awaitCaught(PATIENCE);

            var stopping = CompletableFuture.runAsync(second::close);
            await().atMost(PATIENCE)
                    .untilAsserted(() -> assertThatThrownBy(
                                    () -> other.raw("GET /actuator/health/liveness HTTP/1.1", "Host: localhost"))
                            .isInstanceOf(UncheckedIOException.class));
            held.release();

            call.join().ok();
            stopping.join();
        }
        assertThat(shop.get(sale).ok().get("sold").asInt()).isEqualTo(2);
        assertThat(folder).isEmptyDirectory();
    }
}

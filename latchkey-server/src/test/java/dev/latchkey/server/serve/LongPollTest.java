package dev.latchkey.server.serve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.core.OutputStreamAppender;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.http.Access;
import dev.latchkey.server.http.LongPoll;
import dev.latchkey.server.http.OpenTo;
import dev.latchkey.server.http.Role;
import dev.latchkey.server.http.TimeLimit;
import dev.latchkey.server.local.DataFolder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RestController;

/** Calls that wait, with handlers whose futures the tests complete. */
@StartsService
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class LongPollTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final int MAX_CALLS = 2;
    private static final String LOCK = "/v1/locks/a/waits/";
    private static final Map<String, CompletableFuture<Result>> WAITS = new ConcurrentHashMap<>();

    @TempDir
    static Path folder;

    private static LocalRedis redis;
    private static Service service;

    private final Client shop = new Client(service.url()).bearing(Services.ORDER_TOKEN);
    private final Client admin = shop.bearing(Services.ADMIN_TOKEN);

    record Result(long value) {}

    @RestController
    static final class Waits {
        @OpenTo(Role.SHOP)
        @LongPoll(LongPoll.Kind.LOCK)
        @PutMapping(LOCK + "{id}")
        CompletableFuture<Result> lock(@PathVariable String id) {
            return WAITS.computeIfAbsent(id, first -> new CompletableFuture<>());
        }

        @LongPoll(LongPoll.Kind.EVENTS)
        @PutMapping("/waits/{id}")
        CompletableFuture<Result> events(@PathVariable String id) {
            return lock(id);
        }

        @OpenTo(Role.SHOP)
        @LongPoll(LongPoll.Kind.LOCK)
        @GetMapping("/seconds-left")
        CompletableFuture<Result> secondsLeft() {
            return CompletableFuture.completedFuture(
                    new Result(TimeLimit.left().orElseThrow().toSeconds()));
        }
    }

    @BeforeAll
    static void start() {
        redis = LocalRedis.start();
        Access access = new Access(InetAddress.getLoopbackAddress(), 0, Services.TOKENS, MAX_CALLS);
        service = new Service(
                new ServiceSettings(
                        access, new DataFolder(folder), Optional.of(redis.url()), Optional.empty(), false, Map.of()),
                List.of(Waits.class));
    }

    @AfterAll
    static void stop() {
        service.close();
        redis.close();
    }

    @AfterEach
    void endWaits() {
        WAITS.values().forEach(wait -> wait.complete(new Result(0)));
        WAITS.clear();
    }

    @Test
    void waitsPastTheLimitAreCancelledAndTakeNoRoomFromOtherCalls() {
        List<CompletableFuture<Client.Answer>> calls =
                List.of(begin(shop, LOCK, "first"), begin(shop, LOCK, "second"), begin(shop, LOCK, "third"));
        await().atMost(PATIENCE).until(() -> calls.stream().anyMatch(CompletableFuture::isDone));
        calls.stream()
                .filter(CompletableFuture::isDone)
                .forEach(call -> call.join().problem(429, "OVERLOADED"));
        assertThat(WAITS.values().stream().filter(CompletableFuture::isCancelled))
                .hasSize(1);

        CompletableFuture<Client.Answer> ofAnotherKind = begin(admin, "/waits/", "reader");
        admin.put("/v1/sales/drop", "{'stock': {'A': 1}}").ok();
        shop.put("/v1/sales/drop/orders/1", Client.order("ann", "A", 1)).ok();
        shop.get("/v1/sales/drop/stock").ok();
        shop.get("/seconds-left").ok();

        WAITS.values().forEach(wait -> wait.complete(new Result(7)));
        ofAnotherKind.join().is("{'value': 7}");
        assertThat(calls.stream().map(call -> call.join().status())).containsExactlyInAnyOrder(200, 200, 429);
    }

    @Test
    void theTimeLimitLeavesRoomForTheLongestWait() {
        assertThat(shop.get("/seconds-left").ok().get("value").asLong()).isGreaterThan(LongPoll.MAX_SECONDS);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCallerThatHangsUpCancelsItsWait(boolean byReset) throws IOException {
        // One more than the limit, so each must have given back its permit.
        for (int i = 0; i <= MAX_CALLS; i++) {
            String id = "gone-" + i;
            try (Socket socket = connect()) {
                socket.setSoLinger(byReset, 0);
                socket.getOutputStream().write(request(id, ""));
                await().atMost(PATIENCE).until(() -> WAITS.containsKey(id));
                shop.get("/seconds-left").ok();
                assertThat(WAITS.get(id)).isNotDone();
            }
            await().atMost(PATIENCE).until(WAITS.get(id)::isCancelled);
        }
    }

    @Test
    void aRequestThatIsSentDuringAWaitIsAnsweredAfterIt() throws IOException {
        WAITS.put("behind", CompletableFuture.completedFuture(new Result(2)));
        try (Socket socket = connect()) {
            socket.getOutputStream().write(request("ahead", ""));
            await().atMost(PATIENCE).until(() -> WAITS.containsKey("ahead"));
            socket.getOutputStream().write(request("behind", "Connection: close\r\n"));
            // By the time that a later hang-up is noticed, the first socket has been read too.
            try (Socket other = connect()) {
                other.getOutputStream().write(request("gone", ""));
                await().atMost(PATIENCE).until(() -> WAITS.containsKey("gone"));
            }
            await().atMost(PATIENCE).until(WAITS.get("gone")::isCancelled);

            WAITS.get("ahead").complete(new Result(1));

            assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                    .containsSubsequence("{\"value\":1}", "{\"value\":2}");
        }
    }

    @Test
    @Tag("full")
    void aWaitOutlastsTheLimitOnSilenceAlthoughItsBodyCameLate() throws IOException {
        try (Socket chunked = connect();
                Socket sized = connect()) {
            sendLate(chunked, "chunked", "Transfer-Encoding: chunked", "2\r\n{}\r\n", "0\r\n\r\n");
            sendLate(sized, "sized", "Content-Length: 2", "{", "}");
            try (Socket silent = connect()) {
                silent.getOutputStream().write('P');
                // Returns once the service has closed this one for its silence.
                silent.getInputStream().readAllBytes();
            }

            WAITS.values().forEach(wait -> wait.complete(new Result(1)));

            for (Socket socket : List.of(sized, chunked)) {
                assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                        .contains("{\"value\":1}");
            }
        }
    }

    private void sendLate(Socket socket, String id, String framing, String... parts) throws IOException {
        socket.setTcpNoDelay(true);
        socket.getOutputStream()
                .write(head(id, "Connection: close\r\n" + framing).getBytes(UTF_8));
        for (String part : parts) {
            // Another call's round trip lets the service read what has come so far.
            shop.get("/seconds-left").ok();
            socket.getOutputStream().write(part.getBytes(UTF_8));
        }
        await().atMost(PATIENCE).until(() -> WAITS.containsKey(id));
    }

    @Test
    void noProblemOrMetricRepeatsThePathOfALock() {
        String secret = "secret-of-the-caller";
        WAITS.put(secret, CompletableFuture.failedFuture(new IllegalArgumentException("Refused.")));
        String path = LOCK + secret;

        assertThat(List.of(
                        shop.put(path, "{}"),
                        shop.put(path, "{'unknown': 1}"),
                        shop.get(path),
                        shop.get(path + "/nothing"),
                        shop.get(path + "%00"),
                        shop.bearing("wrong").put(path, "{}"),
                        admin.get("/actuator/prometheus")))
                .noneMatch(answer -> answer.response().body().contains(secret));
    }

    @Test
    void theLogHidesThePathOfALock() {
        String path = "/v1/locks/a/leases/secret-of-the-caller";
        var root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
        var appender = (OutputStreamAppender<ILoggingEvent>) root.getAppender("stderr");
        var event =
                new LoggingEvent("", root, Level.ERROR, "Exception Processing " + path, new IOException(path), null);

        assertThat(new String(appender.getEncoder().encode(event), UTF_8))
                .contains("Exception Processing /v1/locks/***", "IOException: /v1/locks/***")
                .doesNotContain("secret-of-the-caller");
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void aStopEndsTheWaitsWithAnAnswer() {
        CompletableFuture<Client.Answer> call = begin(shop, LOCK, "stopped");

        service.close();

        call.join().problem(503, "STOPPING");
        assertThat(WAITS.get("stopped")).isCancelled();
    }

    private static CompletableFuture<Client.Answer> begin(Client caller, String path, String id) {
        CompletableFuture<Client.Answer> call = caller.start("PUT", path + id, "{}");
        await().atMost(PATIENCE).until(() -> WAITS.containsKey(id));
        return call;
    }

    private static Socket connect() throws IOException {
        URI address = URI.create(service.url());
        return new Socket(address.getHost(), address.getPort());
    }

    private static byte[] request(String id, String headers) {
        return (head(id, headers + "Content-Length: 2") + "{}").getBytes(UTF_8);
    }

    private static String head(String id, String headers) {
        return "PUT " + LOCK + id + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + Services.ORDER_TOKEN
                + "\r\n" + headers + "\r\n\r\n";
    }
}

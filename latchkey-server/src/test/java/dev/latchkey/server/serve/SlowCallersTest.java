package dev.latchkey.server.serve;

import static dev.latchkey.server.serve.Client.order;
import static dev.latchkey.server.serve.Services.ADMIN_TOKEN;
import static dev.latchkey.server.serve.Services.ORDER_TOKEN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.http.Access;
import dev.latchkey.server.http.Limits;
import dev.latchkey.server.http.LongRunning;
import dev.latchkey.server.http.OpenTo;
import dev.latchkey.server.http.Role;
import dev.latchkey.server.local.DataFolder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Callers that stop half way through a request, or do not read their answers. */
@StartsService
class SlowCallersTest {
    /** Below the ten seconds of silence after which Tomcat would end the wait by itself. */
    private static final ConditionFactory SOON = await().pollDelay(Duration.ZERO)
            .pollInterval(Duration.ofMillis(20))
            .pollInSameThread()
            .atMost(Duration.ofSeconds(8));

    private static final int MAX_CALLS = 2;
    private static final int CROWD = 100;
    private static final int UNFINISHED = 128;
    private static final int CONNECTIONS = 192;
    private static final int LARGE = 6 << 20; // More than the kernel buffers.
    private static final String SALE = "/v1/sales/drop";
    private static final String HOST = " HTTP/1.1\r\nHost: localhost\r\n";
    private static final String SHOP = HOST + "Authorization: Bearer " + ORDER_TOKEN + "\r\n";
    private static final String ADMIN = HOST + "Authorization: Bearer " + ADMIN_TOKEN + "\r\n";
    private static final String JSON = "Content-Type: application/json\r\n";
    private static final String ORDER = "PUT " + SALE + "/orders/slow" + SHOP + JSON;

    @TempDir
    static Path folder;

    private static LocalRedis redis;
    private static Service service;

    private final List<Socket> sockets = new ArrayList<>();
    private final Client shop = new Client(service.url()).bearing(ORDER_TOKEN);

    @RestController
    static final class Extras {
        static final AtomicInteger LARGE_ANSWERS = new AtomicInteger();
        static final CountDownLatch THAWED = new CountDownLatch(1);

        record Text(String text) {}

        @OpenTo(Role.SHOP)
        @GetMapping("/large")
        Text large() {
            LARGE_ANSWERS.incrementAndGet();
            return new Text("x".repeat(LARGE));
        }

        @OpenTo(Role.ANYONE)
        @GetMapping("/frozen")
        Text frozen() throws InterruptedException {
            THAWED.await();
            return new Text("thawed");
        }

        @LongRunning
        @OpenTo(Role.SHOP)
        @GetMapping("/long-running")
        Text longRunning() throws InterruptedException {
            return frozen();
        }
    }

    @BeforeAll
    static void start() {
        redis = LocalRedis.start();
        service = instance(Duration.ofMinutes(2));
        new Client(service.url())
                .bearing(ADMIN_TOKEN)
                .put(SALE, "{'stock': {'A': 1000}}")
                .ok();
    }

    private static Service instance(Duration timeLimit) {
        return instance(timeLimit, Map.of());
    }

    private static Service instance(Duration timeLimit, Map<String, Object> properties) {
        Limits limits = new Limits(timeLimit, CONNECTIONS, UNFINISHED, 2L * LARGE, CONNECTIONS, Duration.ofSeconds(1));
        Access access = new Access(InetAddress.getLoopbackAddress(), 0, Services.TOKENS, MAX_CALLS, limits);
        return new Service(
                new ServiceSettings(
                        access, new DataFolder(folder), Optional.of(redis.url()), Optional.empty(), false, properties),
                List.of(Extras.class));
    }

    @AfterAll
    static void stop() {
        service.close();
        redis.close();
    }

    @AfterEach
    void hangUp() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                ORDER + "X-Slow: ",
                ORDER + "Content-Length: 99\r\n\r\n{",
                ORDER + "Content-Length: 99\r\nExpect: 100-continue\r\n\r\n",
                ORDER + "Content-Length: 9999999\r\n\r\n{",
                ORDER + "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n1",
                ORDER + "Transfer-Encoding: chunked\r\n\r\n0\r\nX-Trailer: ",
                "PUT " + SALE + "/orders/slow" + HOST + JSON + "Content-Length: 99\r\n\r\n{",
                "GET /actuator/health/liveness" + HOST + "Content-Length: 99\r\n\r\n{",
                "POST /nowhere" + HOST + "Content-Length: 99\r\n\r\n{",
                "POST /WEB-INF/x" + HOST + "Content-Length: 99\r\n\r\n{",
                "TRACE /" + HOST + "Content-Length: 99\r\n\r\n{",
                "OPTIONS *" + HOST + "Transfer-Encoding: chunked\r\n\r\n1"
            })
    void aSlowSenderHoldsNoThreadAndNoPlace(String start) {
        open(CROWD, start);

        othersAreServed();
        noThreadWaitsForACaller();
    }

    @Test
    void aRequestThatArrivesByteByByteIsAnswered() throws IOException {
        String body = order("ann", "A", 1).replace('\'', '"');
        Socket socket = open(service, "");
        String request = ORDER + "Connection: close\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n"
                + Integer.toHexString(body.length()) + "\r\n" + body + "\r\n0\r\n\r\n";
        for (byte next : request.getBytes(UTF_8)) {
            socket.getOutputStream().write(next);
        }

        assertThat(rest(socket)).containsOnlyOnce("HTTP/1.1 100").contains("HTTP/1.1 200", "SOLD");
    }

    @Test
    void pipelinedRequestsAreAnsweredInOrder() throws IOException {
        String refused = "PUT " + SALE + HOST + JSON + "Content-Length: 2\r\n\r\n{}";
        String chunked = "POST " + SALE + "/orders/none/refund" + SHOP
                + "Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n";
        String last = "GET " + SALE + "/stock/A" + SHOP + "Connection: close\r\n\r\n";

        assertThat(rest(open(service, refused + "GET /large" + SHOP + "\r\n" + chunked + last))
                        .replaceAll("x++", "x"))
                .containsSubsequence("TOKEN_REQUIRED", "x\"}", "UNKNOWN_ORDER", "\"available\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET /nowhere", "OPTIONS *"})
    void callersThatNeverStopSendingDoNotKeepTheWorkers(String line) throws IOException {
        // With an odd start and an even length, no read ends where a request does.
        String request = line + HOST + (line.length() % 2 == 0 ? "X: x" : "X: xx") + "\r\n\r\n";
        String requests = "\n" + request.repeat(10_000) + "\n";
        for (int worker = 0; worker < 2 * Runtime.getRuntime().availableProcessors(); worker++) {
            Socket socket = open(service, "");
            untilClosed(() -> send(socket, requests));
            assertThat(socket.getInputStream().read()).isPositive();
            untilClosed(() -> socket.getInputStream().skipNBytes(1 << 20));
        }

        Socket probe = open(service, "GET /actuator/health/liveness" + HOST + "\r\n");
        SOON.until(() -> probe.getInputStream().available() > 0);
        othersAreServed();
    }

    @Test
    void aBodyThatIsCutShortOrMalformedRunsNothing() throws IOException {
        String cancel = "POST " + SALE + "/orders/short/cancel" + SHOP;
        Socket cutShort = open(service, cancel + "Content-Length: 99\r\n\r\n{}");
        cutShort.shutdownOutput();

        assertThat(rest(cutShort)).doesNotContain("ACCEPTED");
        assertThat(rest(open(service, cancel + "Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\nzz\r\n")))
                .contains("HTTP/1.1 400", "INVALID_REQUEST");
        shop.get(SALE + "/orders/short").problem(404, "NO_SUCH_ORDER");
    }

    @Test
    void aBodyTooLargeToDiscardIsRefusedBeforeItIsSent() throws IOException {
        assertThat(rest(open(service, ORDER + "Content-Length: 99999999\r\nExpect: 100-continue\r\n\r\n")))
                .startsWith("HTTP/1.1 413");
    }

    @Test
    void largeBodiesShareLimitedMemoryWhichOrdinaryOrdersAndOperatorsDoNotNeed() throws IOException {
        String padding = " ".repeat(250_000);
        String large = padding + order("ann", "A", 1);
        open(2 * LARGE / 200_000, ORDER + "Content-Length: 260000\r\n\r\n" + padding);

        SOON.untilAsserted(() -> shop.put(SALE + "/orders/large", large).problem(429, "OVERLOADED"));
        othersAreServed();
        shop.bearing(ADMIN_TOKEN).put(SALE + "/orders/large", large).ok();

        hangUp();
        SOON.untilAsserted(() -> shop.put(SALE + "/orders/large", large).ok());
    }

    @Test
    void aSlowReaderHoldsNoThreadAndNoPlaceAndOnlyLimitedMemory() throws IOException {
        for (int reader = 0; reader <= MAX_CALLS; reader++) {
            int answers = Extras.LARGE_ANSWERS.get();
            open(service, "GET /large" + SHOP + "Connection: close\r\n\r\n");
            SOON.until(() -> Extras.LARGE_ANSWERS.get() > answers);
            noThreadWaitsForACaller();
        }

        othersAreServed();
        assertThat(rest(sockets.get(0)).length()).isGreaterThan(LARGE);
        assertThat(rest(sockets.get(1)).length()).isGreaterThan(LARGE);
        assertThatThrownBy(() -> rest(sockets.get(2))).hasMessageContaining("reset");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "OPTIONS *" + HOST + "\r\n"})
    void tooManyUnfinishedRequestsEndTheOldestAndNotTheNewcomer(String earlierRequest) {
        open(UNFINISHED + 20, earlierRequest + ORDER + "X-Slow: ");

        SOON.until(() -> sockets.stream().filter(SlowCallersTest::isCut).count() >= 20);
        othersAreServed();
    }

    @Test
    void tooManyConnectionsEndTheOldestAndNotTheNewcomer() {
        open(CONNECTIONS + 20, "");

        SOON.until(() -> isCut(sockets.get(0)));
        othersAreServed();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "PUT /" + HOST + "Content-Length: 99\r\n\r\n{"})
    void aFloodWithoutATokenEndsNoConnectionOfTheStorefrontOrTheOperator(String flood) throws IOException {
        Socket idle = open(service, "GET /nowhere" + SHOP + "\r\n");
        assertThat(idle.getInputStream().read()).isPositive();
        Socket upload = awaitingItsBody(service, "POST " + SALE + "/resume" + ADMIN);

        open(CONNECTIONS + 20, flood);
        SOON.until(() -> sockets.stream().skip(2).filter(SlowCallersTest::isCut).count() >= 20);

        send(upload, "{}");
        assertThat(rest(upload)).contains("HTTP/1.1 200");
        send(idle, "GET " + SALE + SHOP + "Connection: close\r\n\r\n");
        assertThat(rest(idle)).contains("HTTP/1.1 200");
    }

    @Test
    @Tag("full")
    void stoppingWaitsForTheStorefrontButNotForCallersWithoutAToken() throws IOException {
        try (Service stopping = instance(Duration.ofMinutes(2))) {
            Socket stranger = awaitingItsBody(stopping, "PUT /" + HOST);
            Socket cancel = awaitingItsBody(stopping, "POST " + SALE + "/orders/last/cancel" + SHOP);

            CompletableFuture<Void> stopped = CompletableFuture.runAsync(stopping::close);

            SOON.until(() -> isCut(stranger));
            send(cancel, "{}");
            assertThat(rest(cancel)).contains("ACCEPTED");
            stopped.join();
        }
    }

    @Test
    @Tag("full")
    void theTimeLimitCoversTheWholeRequestButNotThePauseBetweenTwo() throws IOException {
        try (Service brief = instance(Duration.ofSeconds(4))) {
            Socket idle = open(brief, "GET /nowhere" + HOST + "\r\n");
            Socket longRunning = open(brief, "GET /long-running" + SHOP + "Connection: close\r\n\r\n");
            Socket frozen = open(brief, "GET /frozen" + SHOP + "\r\n");
            Socket reader = open(brief, "GET /large" + SHOP + "\r\n");
            Map<Socket, String> senders = Map.of(
                    reader,
                    "\r\n",
                    open(brief, "\r\n"),
                    "\r\n",
                    open(brief, ORDER + "X-Slow: "),
                    "x",
                    open(brief, ORDER + "Content-Length: 9999\r\n\r\n"),
                    " ",
                    open(brief, ORDER + "Transfer-Encoding: chunked\r\n\r\n"),
                    "1\r\n \r\n");
            try {
                SOON.until(() -> senders.entrySet().stream()
                        .filter(sender -> takes(sender.getKey(), sender.getValue()))
                        .toList()
                        .isEmpty());
                SOON.until(() -> isCut(frozen));
            } finally {
                Extras.THAWED.countDown();
            }

            assertThat(rest(longRunning)).contains("thawed");
            send(idle, "GET /nowhere" + HOST + "Connection: close\r\n\r\n");
            assertThat(rest(idle)).containsSubsequence("HTTP/1.1 404", "HTTP/1.1 404");
        }
    }

    @Test
    @Tag("full")
    void aConnectionThatIsInUseOutlastsTheLimitOnSilence() throws IOException {
        try (Service brief = instance(Duration.ofMinutes(2), Map.of("server.tomcat.keep-alive-timeout", "2s"))) {
            Socket busy = open(brief, "");
            SOON.during(Duration.ofSeconds(4)).until(() -> takes(busy, "GET /nowhere" + HOST + "\r\n"));

            send(busy, "GET " + SALE + SHOP + "Connection: close\r\n\r\n");
            assertThat(rest(busy)).contains("HTTP/1.1 200");
        }
    }

    private void othersAreServed() {
        String id = UUID.randomUUID().toString();
        SOON.ignoreExceptions().untilAsserted(() -> {
            shop.put(SALE + "/orders/" + id, order("ann", "A", 1)).ok();
            shop.bearing(ADMIN_TOKEN).post(SALE + "/resume").ok();
            // A new connection is accepted after all the slow ones.
            assertThat(rest(open(service, "GET /actuator/health/liveness" + HOST + "Connection: close\r\n\r\n")))
                    .startsWith("HTTP/1.1 200");
        });
    }

    private static void noThreadWaitsForACaller() {
        SOON.until(() -> Thread.getAllStackTraces().values().stream()
                .flatMap(Arrays::stream)
                .noneMatch(frame -> frame.getClassName().endsWith("SocketProcessorBase")));
    }

    /** Returns once the service has read the headers and asks for the body, of two bytes. */
    private Socket awaitingItsBody(Service target, String head) throws IOException {
        Socket socket = open(target, head + "Connection: close\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
        assertThat(socket.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("HTTP/1.1 100");
        return socket;
    }

    private void open(int count, String start) {
        IntStream.range(0, count).forEach(n -> open(service, start));
    }

    private Socket open(Service target, String start) {
        URI address = URI.create(target.url());
        Socket socket = new Socket();
        sockets.add(socket);
        try {
            socket.setReceiveBufferSize(64 << 10);
            socket.setTcpNoDelay(true);
            socket.connect(new InetSocketAddress(address.getHost(), address.getPort()));
            send(socket, start);
            return socket;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void send(Socket socket, String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(UTF_8));
    }

    private static void untilClosed(Executable step) {
        Thread thread = new Thread(() -> {
            try {
                while (true) {
                    step.execute();
                }
            } catch (Throwable closed) {
                // The test is over.
            }
        });
        thread.start();
    }

    private static boolean takes(Socket socket, String text) {
        try {
            send(socket, text);
            return true;
        } catch (IOException cut) {
            return false;
        }
    }

    private static boolean isCut(Socket socket) {
        try {
            socket.setSoTimeout(1);
            socket.getInputStream().readAllBytes();
            return true;
        } catch (IOException e) {
            return !(e instanceof SocketTimeoutException);
        }
    }

    private static String rest(Socket socket) throws IOException {
        socket.setSoTimeout(30_000);
        return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
}

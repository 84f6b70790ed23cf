package dev.latchkey.server.serve;

import static dev.latchkey.server.serve.Client.order;
import static dev.latchkey.server.serve.Services.ADMIN_TOKEN;
import static dev.latchkey.server.serve.Services.ORDER_TOKEN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.http.Access;
import dev.latchkey.server.http.Limits;
import dev.latchkey.server.http.OpenTo;
import dev.latchkey.server.http.Role;
import dev.latchkey.server.local.DataFolder;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** More orders than the service has places for. Its queue time is long here, so a lost place would stop a test. */
@StartsService
class RushTest {
    private static final ConditionFactory SOON = await().pollDelay(Duration.ZERO)
            .pollInterval(Duration.ofMillis(10))
            .pollInSameThread()
            .atMost(Duration.ofSeconds(30));
    private static final Duration LONG = Duration.ofMinutes(2);
    private static final int PLACES = 2;
    private static final int QUEUED = 300;
    private static final int UNFINISHED = 64;
    private static final String SALE = "/v1/sales/drop";
    private static final String HELD = "/held/sales/drop/orders/";
    private static final String SHOP = " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + ORDER_TOKEN + "\r\n";
    private static final String LAST = "Connection: close\r\n\r\n";
    private static final BlockingQueue<CompletableFuture<Text>> CALLS = new LinkedBlockingQueue<>();

    @TempDir
    static Path folder;

    private static LocalRedis redis;
    private static Service service;

    private final List<Socket> sockets = new ArrayList<>();
    private final Client shop = new Client(service.url()).bearing(ORDER_TOKEN);

    record Text(String text) {}

    /** Order calls that are answered when the test says so. */
    @RestController
    static final class HeldOrders {
        @OpenTo(Role.SHOP)
        @PostMapping({HELD + "any", HELD + "measured"})
        CompletableFuture<Text> order() {
            CompletableFuture<Text> call = new CompletableFuture<>();
            CALLS.add(call);
            return call;
        }
    }

    /** Keeps a worker, as work on a busy machine does. */
    static final class Stall implements Filter {
        static final Semaphore GO = new Semaphore(0);

        @Override
        public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
                throws IOException, ServletException {
            if (((HttpServletRequest) request).getRequestURI().equals("/stall")) {
                GO.acquireUninterruptibly();
            }
            chain.doFilter(request, response);
        }
    }

    @BeforeAll
    static void start() {
        redis = LocalRedis.start();
        service = instance(LONG);
        new Client(service.url())
                .bearing(ADMIN_TOKEN)
                .put(SALE, "{'stock': {'A': 10000}}")
                .ok();
    }

    private static Service instance(Duration timeLimit) {
        Limits limits = new Limits(timeLimit, 1_000, UNFINISHED, 1 << 20, QUEUED, LONG);
        Access access = new Access(InetAddress.getLoopbackAddress(), 0, Services.TOKENS, PLACES, limits);
        return new Service(
                new ServiceSettings(
                        access, new DataFolder(folder), Optional.of(redis.url()), Optional.empty(), false, Map.of()),
                List.of(HeldOrders.class, Stall.class));
    }

    @AfterAll
    static void stop() {
        service.close();
        redis.close();
    }

    @AfterEach
    void everyPlaceIsFreeAgain() throws IOException {
        answer(takeAllPlaces(service));
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    @Test
    void aRushWaitsWithoutThreadsWhileOthersAreServedAndOnlyItsExcessIsRefused() {
        List<CompletableFuture<Text>> held = takeAllPlaces(service);
        List<Socket> rush = rush(service, "rush", QUEUED + 1);
        SOON.until(() -> rush.stream().anyMatch(RushTest::isAnswered));

        shop.get(SALE + "/stock/A").ok();
        shop.bearing(ADMIN_TOKEN).post(SALE + "/resume").ok();
        shop.bearing(ADMIN_TOKEN).get("/console/sales").ok();
        shop.get("/actuator/health").ok();
        SOON.until(() -> threads().noneMatch(stack -> has(stack, "http.Workers", "work")));
        answer(held);

        List<String> answers = rush.stream().map(RushTest::rest).toList();
        assertThat(answers).filteredOn(answer -> answer.contains("ACCEPTED")).hasSize(QUEUED);
        assertThat(answers).filteredOn(answer -> answer.contains("OVERLOADED")).hasSize(1);
    }

    @Test
    void requestsThatOnlyWaitForAWorkerAreNotCutAsUnfinished() {
        int workers = 2 * Runtime.getRuntime().availableProcessors();
        IntStream.range(0, workers).forEach(n -> open(service, "GET /stall" + SHOP + LAST));
        SOON.until(() -> Stall.GO.getQueueLength() == workers);

        IntStream.range(0, 4 * UNFINISHED).forEach(n -> open(service, "GET /nowhere" + SHOP + LAST));
        Stall.GO.release(workers);

        assertThat(sockets).map(RushTest::rest).allMatch(answer -> answer.contains("NO_SUCH_PATH"));
    }

    @Test
    void anOrderWhoseBodyComesAfterTheLastPlaceIsTakenWaitsToo() throws IOException {
        Socket late = open(
                service,
                "POST " + SALE + "/orders/late/cancel" + SHOP + "Expect: 100-continue\r\nContent-Length: 2\r\n" + LAST);
        assertThat(late.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("HTTP/1.1 100");
        List<CompletableFuture<Text>> held = takeAllPlaces(service);

        send(late, "{}");
        shop.get(SALE + "/orders/late").problem(404, "NO_SUCH_ORDER");
        answer(held);

        assertThat(rest(late)).contains("ACCEPTED");
    }

    @Test
    void callersThatHangUpLeaveNoPlaceTaken() throws IOException {
        List<CompletableFuture<Text>> held = takeAllPlaces(service);
        rush(service, "gone", 10);
        for (Socket socket : sockets) {
            socket.setSoLinger(true, 0);
            socket.close();
        }
        answer(held);

        shop.put(SALE + "/orders/after", order("ann", "A", 1)).ok();
    }

    @Test
    void callsThatFailBeforeTheyWaitLeaveNoPlaceTaken() {
        for (int call = 0; call <= PLACES; call++) {
            shop.put(SALE + "/orders/bad", "{").problem(400, "INVALID_REQUEST");
            shop.put(SALE + "/orders/bad", order("ann", "A", 0)).problem(400, "INVALID_REQUEST");
            shop.put("/v1/sales/none/orders/1", order("ann", "A", 1)).problem(404, "NO_SUCH_SALE");
        }
    }

    @Test
    void aLateAnswerIsMeasuredWithItsOwnStatusAndError() {
        var answer = shop.start("POST", HELD + "measured", "");
        CompletableFuture<Text> call = nextCall();
        SOON.until(() -> threads().noneMatch(stack -> has(stack, "http.Workers", "work")));
        call.completeExceptionally(new OutcomeUnknownException("No answer.", new IOException()));

        answer.join().problem(504, "OUTCOME_UNKNOWN");
        assertThat(answer.join().header("Retry-After")).isEqualTo("1");
        SOON.untilAsserted(() -> assertThat(shop.get("/actuator/prometheus")
                        .response()
                        .body()
                        .lines()
                        .filter(line -> line.startsWith("http_server_requests_seconds_count"))
                        .filter(line -> line.contains(HELD + "measured")))
                .singleElement()
                .asString()
                .contains("status=\"504\"", "exception=\"OutcomeUnknownException\"")
                .endsWith(" 1"));
    }

    @Test
    void aRequestBehindAWaitingOneOnTheSameConnectionIsAnsweredAfterIt() {
        String held = "POST " + HELD + "any" + SHOP;
        Socket socket = open(service, held + "\r\n" + held + "\r\nGET " + SALE + "/stock/A" + SHOP + LAST);

        nextCall().complete(new Text("first"));
        nextCall().complete(new Text("second"));

        assertThat(rest(socket)).containsSubsequence("first", "second", "available");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void callersThatOrderAgainAtOnceDoNotPassTheQueue(boolean pipelined) {
        String again = SALE + "/orders/again-" + pipelined;
        String cancel = "POST " + again + "/cancel" + SHOP + LAST;
        Socket quick = open(service, "POST " + HELD + "any" + SHOP + "\r\n" + (pipelined ? cancel : ""));
        CompletableFuture<Text> first = nextCall();
        List<CompletableFuture<Text>> held = new ArrayList<>();
        IntStream.range(0, PLACES).forEach(n -> open(service, "POST " + HELD + "any" + SHOP + LAST));
        IntStream.range(1, PLACES).forEach(n -> held.add(nextCall()));
        shop.get(SALE).ok();

        send(quick, pipelined ? "" : cancel);
        first.complete(new Text("first"));
        held.add(nextCall());
        shop.get(again).problem(404, "NO_SUCH_ORDER");
        answer(held);

        assertThat(rest(quick)).containsSubsequence("first", "ACCEPTED");
    }

    @Test
    @Tag("full")
    void aCallThatOutlastsItsTimeLimitKeepsItsPlaceUntilItEnds() {
        try (Service brief = instance(Duration.ofSeconds(3))) {
            List<CompletableFuture<Text>> held = takeAllPlaces(brief);
            sockets.forEach(socket -> assertThat(rest(socket)).isEmpty());
            answer(held);

            answer(takeAllPlaces(brief));
        }
    }

    @Test
    @Tag("full")
    void stoppingAnswersTheOrdersInFlightAndThoseThatAreQueued() {
        try (Service stopping = instance(LONG)) {
            List<CompletableFuture<Text>> held = takeAllPlaces(stopping);
            List<Socket> rush = rush(stopping, "last", QUEUED + 1);
            SOON.until(() -> rush.stream().anyMatch(RushTest::isAnswered));

            CompletableFuture<Void> stopped = CompletableFuture.runAsync(stopping::close);
            SOON.until(() -> threads().anyMatch(stack -> has(stack, "GracefulShutdown", "doShutdown")));
            answer(held.subList(0, 1));
            assertThat(rush).map(RushTest::rest).allMatch(answer -> answer.matches("(?s).*(ACCEPTED|OVERLOADED).*"));
            answer(held);

            assertThat(sockets.subList(0, PLACES)).map(RushTest::rest).allMatch(answer -> answer.contains("done"));
            stopped.join();
        }
    }

    private List<CompletableFuture<Text>> takeAllPlaces(Service target) {
        IntStream.range(0, PLACES).forEach(n -> open(target, "POST " + HELD + "any" + SHOP + LAST));
        return Stream.generate(RushTest::nextCall).limit(PLACES).toList();
    }

    private static CompletableFuture<Text> nextCall() {
        SOON.until(() -> !CALLS.isEmpty());
        return CALLS.remove();
    }

    private static void answer(List<CompletableFuture<Text>> calls) {
        calls.forEach(call -> call.complete(new Text("done")));
    }

    private List<Socket> rush(Service target, String prefix, int orders) {
        String body = order("ann", "A", 1).replace('\'', '"');
        String rest =
                SHOP + "Content-Type: application/json\r\nContent-Length: " + body.length() + "\r\n" + LAST + body;
        return IntStream.range(0, orders)
                .mapToObj(n -> open(target, "PUT " + SALE + "/orders/" + prefix + n + rest))
                .toList();
    }

    private Socket open(Service target, String request) {
        URI address = URI.create(target.url());
        try {
            Socket socket = new Socket(address.getHost(), address.getPort());
            sockets.add(socket);
            socket.setSoTimeout(30_000);
            send(socket, request);
            return socket;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void send(Socket socket, String text) {
        try {
            socket.getOutputStream().write(text.getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static boolean isAnswered(Socket socket) {
        try {
            return socket.getInputStream().available() > 0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String rest(Socket socket) {
        try {
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Stream<StackTraceElement[]> threads() {
        return Thread.getAllStackTraces().values().stream();
    }

    private static boolean has(StackTraceElement[] stack, String type, String method) {
        return Arrays.stream(stack)
                .anyMatch(frame -> frame.getClassName().endsWith(type)
                        && frame.getMethodName().equals(method));
    }
}

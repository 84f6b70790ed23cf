package dev.latchkey.server.serve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.Lease;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Locks through two instances, beside a Java client of the same Redis. */
@StartsService
class LockApiTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final String ONE_TRY = "{'leaseSeconds': 600}";
    private static final String WAITING = "{'leaseSeconds': 600, 'waitSeconds': 60}";
    private static final int MAX_CALLS = 200;

    @TempDir
    static Path folder;

    private static LocalRedis redis;
    private static List<Service> services;
    private static Latchkey java;

    private final Client one = new Client(services.get(0).url()).bearing(Services.ORDER_TOKEN);
    private final Client other = new Client(services.get(1).url()).bearing(Services.ORDER_TOKEN);
    private final String name = "a/b; {é} 100% " + UUID.randomUUID();
    private final String id = UUID.randomUUID().toString();
    private final String lease = path(id);

    @BeforeAll
    static void start() {
        redis = LocalRedis.start();
        services = Stream.of("one", "other")
                .map(each -> Services.start(
                        folder.resolve(each), Services.TOKENS, MAX_CALLS, Optional.of(redis.url()), false))
                .toList();
        java = Latchkey.connect(redis.url());
    }

    @AfterAll
    static void stop() {
        java.close();
        services.forEach(Service::close);
        redis.close();
    }

    private String path(String leaseId) {
        return "/v1/locks/" + Client.encoded(name) + "/leases/" + leaseId;
    }

    private String newLease() {
        return path(UUID.randomUUID().toString());
    }

    private void awaitWaiters(int count) {
        await().atMost(PATIENCE)
                .until(() -> java.heldLock(name).orElseThrow().waiters().size() == count);
    }

    @Test
    void eachStepMayGoToAnotherInstance() {
        JsonNode grant = one.put(lease, ONE_TRY).ok();
        assertThat(grant.get("validMillis").asLong()).isBetween(500_000L, 594_000L);
        assertThat(other.put(lease, ONE_TRY).ok().get("token")).isEqualTo(grant.get("token"));
        assertThat(other.post(lease + "/renew").ok().get("token")).isEqualTo(grant.get("token"));
        assertThat(java.lock(name).tryAcquire()).isEmpty();
        assertThat(other.put(newLease(), ONE_TRY).problem(409, "LOCK_HELD").toString())
                .doesNotContain("@");
        assertThat(other.call("DELETE", newLease()).status()).isEqualTo(204);
        assertThat(List.of(
                        redis.call("KEYS", "*"),
                        java.heldLock(name).orElseThrow().holder(),
                        one.bearing(Services.ADMIN_TOKEN)
                                .get("/actuator/prometheus")
                                .response()
                                .body()))
                .noneMatch(listing -> listing.contains(id));

        assertThat(other.call("DELETE", lease).status()).isEqualTo(204);
        assertThat(one.call("DELETE", lease).status()).isEqualTo(204);

        assertThat(one.post(lease + "/renew").problem(409, "LEASE_LOST").toString())
                .doesNotContain(id);
        one.put(lease, WAITING).problem(409, "LEASE_LOST");
        try (Lease next = java.lock(name).tryAcquire().orElseThrow()) {
            assertThat(next.token()).isGreaterThan(grant.get("token").asLong());
        }
    }

    @Test
    void aWaitEndsWithTheLockOrWithARefusal() {
        Lease holder = java.lock(name).tryAcquire().orElseThrow();
        long sentNanos = System.nanoTime();
        CompletableFuture<Client.Answer> waiting = one.start("PUT", lease, WAITING);
        awaitWaiters(1);
        other.put(newLease(), "{'leaseSeconds': 600, 'waitSeconds': 1}").problem(409, "LOCK_HELD");

        holder.close();

        JsonNode grant = waiting.join().ok();
        assertThat(grant.get("token").asLong()).isGreaterThan(holder.token());
        assertThat(grant.get("waitedMillis").asLong()).isBetween(1_000L, (System.nanoTime() - sentNanos) / 1_000_000);
    }

    @Test
    void waitersHoldNoThreadAndLeaveRoomForTheHolderAndForFreeLocks() {
        one.put(lease, ONE_TRY).ok();
        List<CompletableFuture<Client.Answer>> turns = Stream.generate(this::newLease)
                .limit(MAX_CALLS)
                .map(path -> one.start("PUT", path, WAITING).thenCompose(answer -> {
                    answer.ok();
                    return other.start("DELETE", path, "");
                }))
                .toList();
        awaitWaiters(MAX_CALLS);

        await().atMost(PATIENCE).until(() -> threadsInTheController() == 0);
        one.put(newLease(), WAITING).problem(429, "OVERLOADED");
        one.put("/v1/locks/free/leases/" + id, WAITING).ok();
        one.post(lease + "/renew").ok();
        assertThat(one.call("DELETE", lease).status()).isEqualTo(204);
        assertThat(turns).allMatch(turn -> turn.join().status() == 204);
    }

    private static long threadsInTheController() {
        return Stream.of(ManagementFactory.getThreadMXBean().dumpAllThreads(false, false))
                .filter(thread -> Stream.of(thread.getStackTrace())
                        .anyMatch(frame -> frame.getClassName().endsWith("LockController")))
                .count();
    }

    @Test
    void aWaiterThatHangsUpIsNotGivenTheLock() throws IOException {
        Lease holder = java.lock(name).tryAcquire().orElseThrow();
        URI address = URI.create(one.url());
        try (Socket socket = new Socket(address.getHost(), address.getPort())) {
            String request = String.join(
                    "\r\n",
                    "PUT " + lease + " HTTP/1.1",
                    "Host: localhost",
                    "Authorization: Bearer " + Services.ORDER_TOKEN,
                    "Content-Type: application/json",
                    "Content-Length: " + WAITING.length(),
                    "",
                    WAITING.replace('\'', '"'));
            socket.getOutputStream().write(request.getBytes(UTF_8));
            awaitWaiters(1);
        }
        // Half the wait, which would end by itself.
        await().atMost(PATIENCE.dividedBy(2))
                .until(() -> java.heldLock(name).orElseThrow().waiters().isEmpty());

        holder.close();

        other.put(newLease(), ONE_TRY).ok();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {}                                      | leaseSeconds
            {'leaseSeconds': 0}                     | from 1 to 2592000
            {'leaseSeconds': 9223372036854775807}   | from 1 to 2592000
            {'leaseSeconds': 1.5}                   | leaseSeconds
            {'leaseSeconds': 5, 'waitSeconds': -1}  | from 0 to 60
            {'leaseSeconds': 5, 'waitSeconds': 61}  | from 0 to 60
            {'leaseSeconds': 5, 'wait': 1}          | waitSeconds
            """)
    void badInputIsExplainedAndTakesNothing(String body, String advice) {
        assertThat(one.put(lease, body)
                        .problem(400, "INVALID_REQUEST")
                        .get("detail")
                        .asString())
                .contains(advice);
        assertThat(java.heldLock(name)).isEmpty();
    }

    @Test
    void aShortIdARenewalWithABodyAndACallerWithoutATokenAreRefused() {
        assertThat(one.put(path("1"), ONE_TRY).problem(400, "INVALID_REQUEST").toString())
                .contains("UUID");
        new Client(one.url()).put(lease, ONE_TRY).problem(401, "TOKEN_REQUIRED");
        one.put(lease, ONE_TRY).ok();
        one.post(lease + "/renew", ONE_TRY).problem(400, "INVALID_REQUEST");
    }
}

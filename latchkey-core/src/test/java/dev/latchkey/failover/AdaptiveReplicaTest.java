package dev.latchkey.failover;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.Protection;
import dev.latchkey.localredis.Interception;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.Lease;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.SingleServerFixture;
import io.lettuce.core.RedisClient;
import io.lettuce.core.internal.HostAndPort;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How a client with the default settings treats the replicas behind a plain address. {@link ReplicaTest} has replicas(n). */
@Execution(CONCURRENT)
class AdaptiveReplicaTest extends SingleServerFixture {
    private static final Protection WHOLE = new Protection(List.of(), List.of());
    private static final Order ORDER = Order.of("a", "ann", "BOOT", 1);

    /** A write that has taken this long was kept waiting for a silent replica. */
    private static final Duration A_PAUSE = ofMillis(900);

    private static final Duration LONGEST_PAUSE = ofSeconds(2);

    private final String address = "127.0.0.1:" + redis.port();

    @Test
    @Tag("full")
    void aPromotionAfterStalledReplicationGivesNothingTwice() throws Exception {
        LocalRedis replica = startReplica();
        AtomicInteger port = new AtomicInteger(redis.port());
        RedisClient lettuce = throughMovingAddress(port);
        StalledReplication.assertNothingIsGivenTwice(
                () -> closeLater(DEFAULTS.connect(Latchkey.builder(lettuce))),
                name,
                () -> {
                    replica.call("CONFIG", "SET", "masterauth", "wrong");
                    replica.call("CLIENT", "KILL", "TYPE", "master");
                },
                () -> {
                    redis.kill();
                    replica.call("REPLICAOF", "NO", "ONE");
                    port.set(replica.port());
                });
    }

    /** As a hosted service's name, which leads to whichever server is the primary. */
    private RedisClient throughMovingAddress(AtomicInteger port) {
        Function<HostAndPort, HostAndPort> current = any -> HostAndPort.of("127.0.0.1", port.get());
        ClientResources resources = ClientResources.builder()
                .socketAddressResolver(MappingSocketAddressResolver.create(current))
                .build();
        closeLater(() -> resources.shutdown(0, 1, SECONDS).get());
        return closeLater(RedisClient.create(resources, redis.url()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"grant", "fenced value", "order"})
    void aWriteWaitsForASilentReplicaForTwoSecondsAtMost(String write) throws Exception {
        LocalRedis replica = startReplica();
        Latchkey client = connect(redis.url());
        Lease lease = client.lock("another").acquire(PATIENCE);
        Sale sale = client.createSale(name, SaleRules.none());
        sale.load(Map.of("BOOT", 1L));
        Map<String, Background.Job> writes = Map.of(
                "grant", () -> client.lock(name).acquire(PATIENCE),
                "fenced value", () -> client.fencedValue("stock").set(lease, "1"),
                "order", () -> assertThat(sale.buy(ORDER).accepted()).isTrue());
        replica.freeze();
        assertTakesBetween(A_PAUSE, LONGEST_PAUSE, writes.get(write));
    }

    @Test
    void withNoReplicaCallsGoOnAndSaySoUntilOneIsBack() throws Exception {
        LocalRedis replica = startReplica();
        Latchkey client = connect(redis.url());
        client.lock(name).acquire(PATIENCE).close();
        assertThat(client.protection()).isEqualTo(WHOLE);

        replica.freeze();
        client.lock(name).acquire(PATIENCE).close();
        assertNoFurtherPauses(client);
        assertThat(client.protection().unreplicated())
                .singleElement()
                .asString()
                .contains(address);
        assertThat(logs.warningsAbout(address)).singleElement().asString().contains("unreplicated");

        replica.thaw();
        eventually(() -> assertThat(client.protection()).isEqualTo(WHOLE));
        replica.freeze();
        assertThat(timeOf(() -> client.lock(name).acquire(PATIENCE))).isGreaterThan(A_PAUSE);
    }

    @Test
    @Tag("full")
    void aSilentReplicaIsLeftOutWhileAnotherAnswersAndIsTakenBack() throws Exception {
        LocalRedis silent = startReplica();
        LocalRedis answering = startReplica();
        Latchkey client = connect(network.url());
        silent.freeze();
        assertTakesBetween(A_PAUSE, ofSeconds(1), () -> client.lock(name).acquire(PATIENCE));
        assertThat(answering.call("EXISTS", key)).isEqualTo("1");
        assertNoFurtherPauses(client);
        assertThat(client.protection()).isEqualTo(WHOLE);

        silent.thaw();
        awaitWaitFor(2, client);
    }

    @Test
    @Tag("full")
    void aReplicaThatIsAttachedLaterIsWaitedFor() throws Exception {
        Latchkey client = connect(network.url());
        client.lock(name).acquire(PATIENCE).close();
        startReplica();
        awaitWaitFor(1, client);
    }

    @Test
    @Tag("full")
    void aRenewalWaitsForTheReplicaToo() throws Exception {
        startReplica();
        connect(network.url(), DEFAULTS.withLease(SHORT_LEASE)).lock(name).acquire(PATIENCE);
        network.holdRequest(waitFor(1)).awaitCaught(PATIENCE);
    }

    @Test
    void aServerWithoutReplicasIsSentNoWait() throws Exception {
        assertWritesWithoutWait(connect(redis.url()));
    }

    @Test
    void replicasZeroSendsNoWait() throws Exception {
        startReplica().freeze();
        assertWritesWithoutWait(
                closeLater(DEFAULTS.connect(Latchkey.builder(redis.url()).replicas(0))));
    }

    private void assertWritesWithoutWait(Latchkey client) throws Exception {
        writeOfEachKind(client);
        assertThat(redis.info("commandstats")).containsKey("cmdstat_evalsha").doesNotContainKey("cmdstat_wait");
        assertThat(client.protection()).isEqualTo(WHOLE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"wait", "info"})
    void aUserWhoIsDeniedACommandWorksOnAndIsToldWhatIsMissing(String command) throws Exception {
        startReplica();
        Latchkey client = connect(urlOfUser("s3cret", "~*", "&*", "+@all", "-" + command));
        writeOfEachKind(client);
        List<String> missing = client.protection().missing();
        assertThat(missing)
                .singleElement()
                .asString()
                .contains(address, "replicas", "+" + command)
                .doesNotContain("s3cret");
        assertThat(logs.warningsAbout(address)).isEqualTo(missing);
    }

    private void writeOfEachKind(Latchkey client) throws InterruptedException {
        try (Lease lease = client.lock(name).acquire(PATIENCE)) {
            client.fencedValue("stock").set(lease, "1");
        }
        Sale sale = client.createSale(name, SaleRules.none());
        sale.load(Map.of("BOOT", 1L));
        assertThat(sale.buy(ORDER).accepted()).isTrue();
    }

    private static void assertNoFurtherPauses(Latchkey client) throws Exception {
        int writes = 5;
        Duration taken = runningTimeOf(() -> {
            for (int i = 0; i < writes; i++) {
                client.lock("unhindered").acquire(PATIENCE).close();
            }
        });
        assertThat(taken).isLessThan(A_PAUSE.multipliedBy(writes - 1));
    }

    /** Writes through {@link #network} until the client asks for this many acknowledgements. */
    private void awaitWaitFor(int replicas, Latchkey client) throws Exception {
        Interception wait = network.holdRequest(waitFor(replicas));
        Background<Void> catching = Background.run(() -> {
            wait.awaitCaught(PATIENCE);
            wait.release();
        });
        while (!catching.isDone()) {
            client.lock("probe").acquire(PATIENCE).close();
            Thread.sleep(50);
        }
        catching.result();
    }

    private static String waitFor(int replicas) {
        return "WAIT\r\n$1\r\n" + replicas + "\r\n";
    }
}

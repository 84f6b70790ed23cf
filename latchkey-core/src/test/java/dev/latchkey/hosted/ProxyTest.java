package dev.latchkey.hosted;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.QuorumLocks;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.Locks;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.testing.Kind;
import dev.latchkey.testing.Settings;
import dev.latchkey.testing.SingleServerFixture;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One address that is not a plain Redis: a proxy, or a service that withholds commands. */
@Execution(CONCURRENT)
class ProxyTest extends SingleServerFixture {
    private static final String UNSUPPORTED = "unsupported command";
    private static final String UPSTREAM_FAILURE = "-upstream failure\r\n";

    /** A call that times out names its last error only if that came in the second half of its time, stall included. */
    private static final Settings KEEPS_THE_ERROR = DEFAULTS.withTimeout(ofSeconds(4));

    private static final Order ORDER = Order.of("order-1", "ann", "BOOT", 1);

    /** Half of them share a slot, which a proxy with its own hashing does not keep together. */
    private static final List<String> NAMES = IntStream.range(0, 100)
            .mapToObj(i -> (i < 50 ? "{shop}:" : "product:") + i)
            .toList();

    @Test
    void aProxyThatRefusesClusterCommandsGivesNoNameTwoHolders() throws Exception {
        String url = twoServers().refusing(UNSUPPORTED, "CLUSTER", "INFO").url();
        assertOneHolderOfEach(connect(url), connect(url));
    }

    @ParameterizedTest
    @EnumSource(names = {"READER", "PERMIT"})
    @Tag("full")
    void readersAndPermitsKeepRivalsOutAndAreRenewedThroughAProxyForSeveralServers(Kind kind) throws Exception {
        String url = twoServers().refusing(UNSUPPORTED, "CLUSTER", "INFO").url();
        Latchkey client = connect(url, DEFAULTS.withLease(SHORT_LEASE));
        Latchkey rival = connect(url);
        List<Lease> leases = resultsOf(NAMES.stream()
                .map(each -> kind.of(client, each).acquireAsync(PATIENCE))
                .toList());
        throughout(SHORT_LEASE.plusMillis(500), () -> assertThat(leases).allMatch(Lease::isValid));
        assertThat(NAMES)
                .noneMatch(each -> kind.rival().of(rival, each).tryAcquire().isPresent());
    }

    @Test
    void aProxyThatPassesOnItsServersAnswersIsFoundOut() throws Exception {
        String url = twoServers().url();
        Latchkey client = connect(url);
        assertOneHolderOfEach(client, connect(url));
        assertThat(client.protection().missing()).singleElement().asString().contains("proxy for several servers");
    }

    @Test
    void aQuorumSharesNoCallsThroughAnAddressThatDoesNotSayWhatItIs() throws Exception {
        AtomicBoolean shared = new AtomicBoolean();
        StandIn silent = oneServer().refusing(UNSUPPORTED, "CLUSTER").rewriting((command, reply) -> {
            if (command.stream()
                            .filter(word -> word.startsWith("lock:"))
                            .distinct()
                            .count()
                    > 1) {
                shared.set(true);
            }
            return reply;
        });
        LocalRedis dead = closeLater(LocalRedis.start());
        List<String> urls = List.of(silent.url(), closeLater(LocalRedis.start()).url(), dead.url());
        dead.kill();
        takeAllAtOnce(closeLater(quorumOf(urls).connect()));
        assertThat(shared).isFalse();
    }

    @Test
    void aQuorumRefusesAProxyForSeveralServers() throws Exception {
        List<String> urls = List.of(
                twoServers().url(),
                closeLater(LocalRedis.start()).url(),
                closeLater(LocalRedis.start()).url());
        assertQuorumRefuses(() -> closeLater(quorumOf(urls).connect()), "proxy for several servers");
    }

    @Test
    void aShardedServerThatDeniesClusterCommandsLocksAndSells() throws Exception {
        LocalRedis sharded =
                closeLater(LocalRedis.builder().config("cluster-enabled", "yes").start());
        sharded.call("CLUSTER", "ADDSLOTSRANGE", "0", "16383");
        eventually(() -> assertThat(sharded.call("CLUSTER", "INFO")).contains("cluster_state:ok"));
        sharded.call("CONFIG", "SET", "maxmemory", "1gb", "maxmemory-policy", "volatile-lru");
        sharded.call("ACL", "SETUSER", "default", "-cluster");

        Latchkey client = connect(sharded.url());
        assertOneHolderOfEach(client, connect(sharded.url()));
        assertThat(saleOfOneBoot(client).buy(ORDER).accepted()).isTrue();
    }

    @Test
    void usersWithAndWithoutClusterRightsGuardEachOtherAgainstEviction() throws Exception {
        redis.call("CONFIG", "SET", "maxmemory", "1gb", "maxmemory-policy", "volatile-lru");
        newClientsLock().acquire(PATIENCE);
        deleteKey();
        assertThat(connect(urlOfUser("secret", "~*", "&*", "+@all", "-cluster"))
                        .lock(name)
                        .tryAcquire())
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"CLUSTER", "EVAL 2", "INFO"})
    void aPassingErrorWhileConnectingCostsNoProtection(String question) throws Exception {
        redis.call("CONFIG", "SET", "maxmemory", "1gb", "maxmemory-policy", "volatile-lru");
        Set<Thread> failedConnections = ConcurrentHashMap.newKeySet();
        StandIn proxy = oneServer().rewriting((command, reply) -> {
            String asked = StandIn.isScript(command) ? command.get(0) + " " + command.get(2) : command.get(0);
            return asked.equals(question) && failedConnections.add(Thread.currentThread()) ? UPSTREAM_FAILURE : reply;
        });
        Latchkey client = connect(proxy.url());
        client.lock(name).acquire(PATIENCE);
        deleteKey();

        assertThat(newClientsLock().tryAcquire()).isEmpty();
        assertThat(client.protection().missing()).isEmpty();
        assertThat(failedConnections).isNotEmpty();
    }

    @Test
    void aProxyWhoseServerIsAwayIsUnavailable() throws Exception {
        StandIn proxy =
                oneServer().rewriting((command, reply) -> command.get(0).equals("PING") ? reply : UPSTREAM_FAILURE);
        assertThatThrownBy(() -> connect(proxy.url()))
                .isInstanceOf(RedisUnavailableException.class)
                .hasMessageContaining("upstream failure");
    }

    @Test
    void salesWorkThroughAProxyForSeveralServers() throws Exception {
        Latchkey client =
                connect(twoServers().refusing(UNSUPPORTED, "CLUSTER", "INFO").url());
        for (String sale : List.of("a", "b", "c", "d")) {
            client.createSale(sale, SaleRules.none()).load(Map.of("BOOT", 1L));
            assertThat(client.sale(sale).buy(ORDER).accepted()).isTrue();
            assertThat(client.sale(sale).buy(Order.of("late", "bob", "BOOT", 1)).accepted())
                    .isFalse();
        }
        assertThat(client.sales()).containsExactly("a", "b", "c", "d");
        assertThat(client.suspendedSales()).isEmpty();
        client.ping();
    }

    @Test
    void anOrderThatRanBeforeTheProxyFailedIsSentAgainAndAccepted() throws Exception {
        StandIn proxy = oneServer();
        Sale sale = saleOfOneBoot(connect(proxy.url()));
        AtomicBoolean failed = new AtomicBoolean();
        proxy.rewriting(
                (command, reply) -> ranTheOrder(command, reply) && !failed.getAndSet(true) ? UPSTREAM_FAILURE : reply);

        assertThat(sale.buy(ORDER).accepted()).isTrue();
        assertThat(failed).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "upstream failure",
                "ERR Proxy timed out",
                "ERR response size not allowed",
                "NOPERM User shop has no permissions to run the 'xadd' command script: 9c1f, on @user_script:90."
            })
    void anErrorThatMayFollowTheOrderLeavesItsOutcomeUnknown(String error) throws Exception {
        StandIn proxy = oneServer();
        Sale sale = saleOfOneBoot(connect(proxy.url(), KEEPS_THE_ERROR));
        proxy.rewriting((command, reply) -> ranTheOrder(command, reply) ? "-" + error + "\r\n" : reply);

        assertThatThrownBy(() -> sale.buy(ORDER))
                .isInstanceOf(OutcomeUnknownException.class)
                .hasMessageContaining(error);
    }

    @Test
    void aGrantThatTheProxyReportedAsAnErrorIsNotLeftBehind() throws Exception {
        StandIn proxy = oneServer()
                .rewriting((command, reply) ->
                        command.contains("claim") && !reply.startsWith("-") ? UPSTREAM_FAILURE : reply);
        assertThatThrownBy(connect(proxy.url(), KEEPS_THE_ERROR).lock(name)::tryAcquire)
                .hasMessageContaining("upstream failure");
        assertAnotherClientGetsTheLock();
    }

    @Test
    void anOldServerIsRefusedByItsVersion() throws Exception {
        StandIn old = oneServer()
                .rewriting((command, reply) -> command.get(0).equals("INFO") ? "+redis_version:6.0.14\r\n" : reply);
        assertThatThrownBy(() -> connect(old.url()))
                .isExactlyInstanceOf(LatchkeyException.class)
                .hasMessageContainingAll("6.0.14", "6.2 or later");
    }

    @Test
    void aServiceWithoutWaitIsRefusedOnConnectingIfReplicasAreRequired() throws Exception {
        String url = oneServer().refusing(UNSUPPORTED, "WAIT").url();
        assertThatThrownBy(Latchkey.builder(url).replicas(1)::connect)
                .isExactlyInstanceOf(LatchkeyException.class)
                .hasMessageContainingAll("WAIT", "replicas(1)");

        startReplica();
        Latchkey adaptive = connect(url, DEFAULTS.withLease(SHORT_LEASE));
        assertStaysValid(adaptive.lock(name).acquire(PATIENCE), ofMillis(100));
        assertThat(adaptive.protection().missing()).singleElement().asString().contains("denies WAIT");
    }

    private static boolean ranTheOrder(List<String> command, String reply) {
        return command.stream().anyMatch(argument -> argument.endsWith(ORDER.id())) && !reply.startsWith("-");
    }

    private Sale saleOfOneBoot(Latchkey client) {
        Sale sale = client.createSale(name, SaleRules.none());
        sale.load(Map.of("BOOT", 1L));
        return sale;
    }

    private static QuorumLocks.Builder quorumOf(List<String> urls) {
        return QuorumLocks.builder(urls).restartGuard(false).timeout(PATIENCE).shutdownWait(Duration.ZERO);
    }

    private StandIn oneServer() throws IOException {
        return closeLater(new StandIn(redis));
    }

    private StandIn twoServers() throws IOException {
        return closeLater(new StandIn(redis, closeLater(LocalRedis.start())));
    }

    private static void assertOneHolderOfEach(Locks first, Locks second) throws Exception {
        takeAllAtOnce(first);
        assertThat(NAMES).noneMatch(each -> second.lock(each).tryAcquire().isPresent());
    }

    private static void takeAllAtOnce(Locks client) throws Exception {
        List<CompletableFuture<Lease>> leases = NAMES.stream()
                .map(each -> client.lock(each).acquireAsync(PATIENCE))
                .toList();
        for (CompletableFuture<Lease> lease : leases) {
            assertThat(resultOf(lease).isValid()).isTrue();
        }
    }
}

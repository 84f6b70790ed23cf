package dev.latchkey;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalServers;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Lease;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.testing.Failures;
import dev.latchkey.testing.SingleServerFixture;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** A client that is made while Redis is away, or before it has answered. */
@Execution(CONCURRENT)
class LazyConnectingTest extends SingleServerFixture {
    private static final Duration BRIEF = ofMillis(300);
    private static final String PASSWORD = "wr0ng-Lz5";

    @Test
    void itThrowsOnUseUntilRedisIsThereAndThenItsHandlesWork() {
        connect(redis.url()).createSale(name, SaleRules.none()).load(Map.of("BOOT", 1L));
        network.refuse();
        Latchkey client = lazily(network.url(), BRIEF);
        DistributedLock lock = client.lock(name);
        Sale sale = client.sale(name);
        Order order = Order.of("a", "ann", "BOOT", 1);

        String cause = "Cannot connect to Redis at 127.0.0.1:" + network.port();
        assertUnavailable(client::ping, cause);
        assertUnavailable(lock::tryAcquire, cause);
        assertThatThrownBy(() -> sale.buy(order)).hasMessageContaining(cause);
        assertUnavailable(() -> client.heldLocks(10), cause);

        network.heal();
        eventually(() -> assertThatNoException().isThrownBy(() -> {
            client.ping();
            lock.tryAcquire().orElseThrow().close();
            assertThat(sale.buy(order).accepted()).isTrue();
        }));
        awaitSubscribers(2);
    }

    @Test
    void callsThatAreWaitingWhenRedisAnswersGoThrough() throws Exception {
        network.refuse();
        Latchkey client = lazily(network.url(), PATIENCE);
        List<CompletableFuture<Lease>> leases = IntStream.range(0, 50)
                .mapToObj(i -> client.lock(name + i).acquireAsync(PATIENCE))
                .toList();
        network.heal();
        for (CompletableFuture<Lease> lease : leases) {
            resultOf(lease).close();
        }
        assertThat(onKeys("EXISTS", "lock:*")).isEmpty();
    }

    @Test
    void aWrongPasswordIsNamedAndItsCureNeedsNoRestart() {
        String url = urlOfUser("the-right-one", "~*", "&*", "+@all").replace("the-right-one", PASSWORD);
        Latchkey client = lazily(url, SHORT_TIMEOUT);
        eventually(() -> assertRefusal(client::ping, LatchkeyException.class, "password is wrong", PASSWORD));
        assertRefusal(client.lock(name)::tryAcquire, LatchkeyException.class, "password is wrong", PASSWORD);
        List<CompletableFuture<Outcome>> orders = IntStream.range(0, 8)
                .mapToObj(i -> client.sale(name).buyAsync(Order.of("order-" + i, "ann", "BOOT", 1)))
                .toList();
        assertThat(orders)
                .allSatisfy(order -> assertThat(Failures.of(order))
                        .isExactlyInstanceOf(LatchkeyException.class)
                        .hasMessageContaining("password is wrong"));

        redis.call("ACL", "SETUSER", "shop", ">" + PASSWORD);
        eventually(() -> assertThatNoException().isThrownBy(client::ping));
    }

    @Test
    void aClientThatIsClosedBeforeItHasConnectedSaysSo() {
        network.refuse();
        Latchkey client = lazily(network.url(), PATIENCE);
        client.close();
        assertThatIllegalStateException().isThrownBy(client::ping);
    }

    @Test
    void aQuorumStartsWithoutAMajority() {
        LocalServers servers = closeLater(LocalServers.start(3));
        servers.servers().forEach(LocalRedis::kill);
        DistributedLock lock = closeLater(QuorumLocks.builder(servers.urls())
                        .timeout(BRIEF)
                        .restartGuard(false)
                        .shutdownWait(Duration.ZERO)
                        .connectLazily())
                .lock(name);
        assertUnavailable(lock::tryAcquire, "refused");

        servers.servers().forEach(LocalRedis::restart);
        eventually(() -> assertThatNoException().isThrownBy(() -> lock.acquire(PATIENCE)));
    }

    @Test
    void aServerThatJoinsItsQuorumLateKeepsNoLockThatWasReleased() throws Exception {
        LocalServers others = closeLater(LocalServers.start(2));
        network.refuse();
        QuorumLocks quorum = closeLater(QuorumLocks.builder(List.of(
                        network.url(), others.urls().get(0), others.urls().get(1)))
                .lease(Duration.ofMinutes(2))
                .timeout(PATIENCE)
                .restartGuard(false)
                .connect());
        for (int i = 0; i < 20; i++) {
            quorum.lock(name + i).acquire(PATIENCE).close();
        }
        network.heal();
        eventually(() -> assertThat(redis.info("commandstats")).containsKey("cmdstat_set"));
        throughout(
                BRIEF,
                () -> eventually(() -> assertThat(redis.call("KEYS", "lock:*")).isEmpty()));
    }

    @Test
    @Tag("full")
    void aClusterIsSeenWholeFromTheFirstCall() throws Exception {
        LocalCluster cluster = closeLater(
                LocalCluster.builder(3).replicas(0).failureTimeout(PATIENCE).start());
        Latchkey holder = lazily(cluster.url(), PATIENCE);
        List<CompletableFuture<Lease>> leases = IntStream.range(0, 30)
                .mapToObj(i -> holder.lock(name + i).acquireAsync(PATIENCE))
                .toList();
        resultOf(CompletableFuture.allOf(leases.toArray(CompletableFuture<?>[]::new)));

        assertThat(lazily(cluster.url(), PATIENCE).heldLocks(100)).hasSize(30);
        assertThat(lazily(cluster.url(), PATIENCE).primaries()).hasSize(3);
    }

    private Latchkey lazily(String url, Duration timeout) {
        return closeLater(Latchkey.builder(url)
                .timeout(timeout)
                .shutdownWait(Duration.ZERO)
                .connectLazily());
    }
}

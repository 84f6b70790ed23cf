package dev.latchkey.failover;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofSeconds;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalSentinels;
import dev.latchkey.localredis.ReplicatedTopology;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.testing.DocumentedAcl;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Replicated;
import dev.latchkey.testing.Settings;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/**
 * A primary that has a silent replica goes on only while a majority confirms it. No failover is due in these tests, so
 * the primary itself would take writes throughout.
 */
@Tag("full")
@Execution(CONCURRENT)
class MinorityTest {
    /** Longer than the pause after which a confirmed primary goes on. */
    private static final Settings SETTINGS = DEFAULTS.withTimeout(ofSeconds(3));

    abstract static class Contract<T extends ReplicatedTopology> extends LockFixture {
        final T servers;
        final LocalRedis primary;

        Contract(T servers) {
            super(new Replicated(servers));
            this.servers = servers;
            this.primary = servers.primaryOf(key);
        }

        /** Enough of the Sentinels, or of the other primaries, to leave no majority. */
        abstract List<LocalRedis> majority();

        String url() {
            return servers.url();
        }

        /** A cluster's nodes show it as healthy until they next ping it, which can take seconds. */
        @Test
        void aPrimaryThatTheOthersCannotReachTakesNoFurtherOrder() throws Exception {
            Latchkey client = settledClient(url());
            Sale sale = client.createSale("{" + key + "}", SaleRules.none());
            sale.load(Map.of("BOOT", 1L));
            servers.partition(primary);

            assertThatThrownBy(() -> sale.buy(Order.of("a", "ann", "BOOT", 1)))
                    .isInstanceOf(OutcomeUnknownException.class);
            awaitRefusal(client.lock(name));
        }

        @Test
        void aPrimaryThatIsCutOffWithItsClientsGoesOnOnlyOnceTheMajorityIsBack() throws Exception {
            assertWaitsForTheMajority(url());
        }

        @Test
        void aPrimaryThatHasGoneOnAloneStopsWhenItLosesTheMajority() throws Exception {
            DistributedLock lock = settledClient(url()).lock(name);
            servers.replicasOf(primary).forEach(LocalRedis::freeze);
            awaitGrant(lock);
            majority().forEach(LocalRedis::freeze);
            Duration stopped = runningTimeOf(() -> awaitRefusal(lock));
            assertThat(stopped.minus(SETTINGS.timeout()))
                    .isLessThan(ofSeconds(2).plus(SLACK));
        }

        final void assertWaitsForTheMajority(String url) throws Exception {
            DistributedLock lock = settledClient(url).lock(name);
            List<LocalRedis> majority = majority();
            servers.replicasOf(primary).forEach(LocalRedis::freeze);
            majority.forEach(LocalRedis::freeze);
            assertUnavailable(lock::tryAcquire, "no majority");

            majority.forEach(LocalRedis::thaw);
            awaitGrant(lock);
        }

        static void awaitGrant(DistributedLock lock) {
            eventually(() -> assertThatNoException()
                    .isThrownBy(() -> lock.acquire(PATIENCE).close()));
        }

        static void awaitRefusal(DistributedLock lock) {
            eventually(() -> assertThatThrownBy(() -> lock.acquire(PATIENCE).close())
                    .isInstanceOf(RedisUnavailableException.class)
                    .hasMessageContaining("no majority"));
        }

        final Latchkey settledClient(String url) throws InterruptedException {
            Latchkey client = closeLater(SETTINGS.connect(Latchkey.builder(url)));
            client.lock(name).acquire(PATIENCE).close();
            return client;
        }
    }

    @Nested
    class OnSentinel extends Contract<LocalSentinels> {
        OnSentinel() {
            super(LocalSentinels.builder()
                    .replicas(2)
                    .failureTimeout(Pool.NO_FAILOVER)
                    .start());
        }

        @Override
        List<LocalRedis> majority() {
            return servers.sentinels().subList(1, 3);
        }

        @Test
        void theOnlySentinelInTheUrlIsNoMajority() throws Exception {
            assertWaitsForTheMajority(urlOfTheFirst(1));
        }

        @Test
        void aDeadSentinelInAShortUrlLeavesAMajority() throws Exception {
            DistributedLock lock = settledClient(urlOfTheFirst(2)).lock(name);
            servers.sentinels().get(0).kill();
            servers.replicasOf(primary).forEach(LocalRedis::freeze);
            awaitGrant(lock);
        }

        @Test
        void aPrimaryThatIsCutOffWithOneOfItsReplicasStopsToo() throws Exception {
            DistributedLock lock = settledClient(url()).lock(name);
            servers.replicasOf(primary).get(0).freeze();
            majority().forEach(LocalRedis::freeze);
            assertUnavailable(lock::tryAcquire, "no majority");
        }

        /** The Sentinel that leads a failover goes on naming the old primary in {@code SENTINEL MASTER} meanwhile. */
        @Test
        void aPromotedReplicaIsConfirmedWhileAnotherHasYetToSynchroniseWithIt() throws Exception {
            DistributedLock lock = settledClient(url()).lock(name);
            LocalRedis leader = servers.sentinels().get(0);
            LocalRedis behind = servers.replicasOf(primary).get(0);
            behind.call("CONFIG", "SET", "replica-priority", "0");
            behind.call("CONFIG", "SET", "masteruser", "nobody");
            eventually(() -> assertThat(leader.call("SENTINEL", "REPLICAS", LocalSentinels.NAME))
                    .contains("-priority\n0\n"));
            servers.sentinels().get(2).kill();
            primary.kill();

            leader.call("SENTINEL", "FAILOVER", LocalSentinels.NAME);

            awaitGrant(lock);
            assertThat(leader.call("SENTINEL", "MASTER", LocalSentinels.NAME)).contains("failover_in_progress");
        }

        private String urlOfTheFirst(int sentinels) {
            return servers.sentinels().stream()
                    .limit(sentinels)
                    .map(sentinel -> "127.0.0.1:" + sentinel.port())
                    .collect(joining(",", "redis-sentinel://", "#" + LocalSentinels.NAME));
        }
    }

    @Nested
    class OnCluster extends Contract<LocalCluster> {
        OnCluster() throws IOException {
            super(LocalCluster.builder(3)
                    .failureTimeout(Pool.NO_FAILOVER)
                    .config("cluster-replica-no-failover", "yes")
                    .config("user", DocumentedAcl.user())
                    .start());
        }

        /** Asking the other primaries takes a right of its own. */
        @Override
        String url() {
            return DocumentedAcl.signedIn(servers.url());
        }

        @Override
        List<LocalRedis> majority() {
            return servers.primaries().stream()
                    .filter(other -> !other.equals(primary))
                    .toList();
        }

        @Test
        void aUserWithoutClusterNodesGoesOnWithoutAReplicaAndIsTold() throws Exception {
            deny("cluster|nodes");
            Latchkey client = settledClient(url());
            servers.replicasOf(primary).forEach(LocalRedis::freeze);
            awaitGrant(client.lock(name));
            assertThat(client.protection().missing()).anyMatch(missing -> missing.contains("+cluster|nodes"));
        }

        /** With {@code CLUSTER NODES} the chance is too brief for this test, and {@code ClusterVotesTest} has it. */
        @Test
        void aPrimaryThatComesBackAfterItWasReplacedIsNotConfirmed() throws Exception {
            deny("cluster|nodes");
            Sale sale = settledClient(url()).createSale("{" + key + "}", SaleRules.none());
            sale.load(Map.of("BOOT", 2L));
            LocalRedis successor = servers.replicasOf(primary).get(0);
            servers.partition(primary);
            assertThatThrownBy(() -> sale.buy(Order.of("a", "ann", "BOOT", 1)))
                    .isInstanceOf(OutcomeUnknownException.class);
            // This keeps the client from hearing of the promotion, as if it had not asked yet.
            deny("cluster|slots");
            CompletableFuture<Outcome> held = sale.buyAsync(Order.of("b", "bob", "BOOT", 1));

            successor.call("CLUSTER", "FAILOVER", "TAKEOVER");
            servers.awaitFailover(primary);
            servers.heal(primary);

            boolean counted = held.handle((outcome, unknown) -> unknown == null).join();
            // Its timeout has room for the grace period of the successor.
            Latchkey patient = closeLater(DEFAULTS.connect(Latchkey.builder(servers.url())));
            patient.lock(name).acquire(PATIENCE).close();
            Sale now = patient.sale(sale.name());
            assertThat(now.order("b").isPresent() || !counted)
                    .as("kept, if it counted")
                    .isTrue();
        }

        @Test
        void aUserWithoutChannelsIsToldBeforeAnyFaultAndStillGoesOnWithoutAReplica() throws Exception {
            servers.primaries().forEach(node -> node.call("ACL", "SETUSER", "shop", "resetchannels"));
            Latchkey client = settledClient(url());
            eventually(() -> assertThat(client.protection().missing())
                    .hasSize(3)
                    .allMatch(missing -> missing.contains("&latchkey:*")));

            servers.replicasOf(primary).forEach(LocalRedis::freeze);
            awaitGrant(client.lock(name));

            servers.primaries().forEach(node -> node.call("ACL", "SETUSER", "shop", "&latchkey:*"));
            eventually(() -> assertThat(client.protection().missing()).isEmpty());
        }

        private void deny(String command) {
            servers.servers().forEach(node -> node.call("ACL", "SETUSER", "shop", "-" + command));
        }
    }
}

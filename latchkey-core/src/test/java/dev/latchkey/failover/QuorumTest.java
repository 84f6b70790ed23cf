package dev.latchkey.failover;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.QuorumLocks;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalServers;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.FencedValue;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.Locks;
import dev.latchkey.lock.StaleTokenException;
import dev.latchkey.sql.SqlFence;
import dev.latchkey.sql.SqlSchema;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.Failures;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Quorum;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is particular to the quorum. {@link QuorumLockTest} has the promises that it shares with other locks. */
@Execution(CONCURRENT)
class QuorumTest extends LockFixture {
    private final LocalServers servers = ((Quorum) topology).servers();

    QuorumTest() {
        super(Quorum.of(LocalServers.start(3)));
    }

    private LocalRedis server(int index) {
        return servers.servers().get(index);
    }

    private FaultProxy proxyTo(int index) {
        return closeLater(FaultProxy.to(server(index).port()));
    }

    private static QuorumLocks.Builder builder(List<String> urls) {
        return QuorumLocks.builder(urls).shutdownWait(DEFAULTS.shutdownWait());
    }

    private DistributedLock lockThrough(String... urls) {
        return closeLater(builder(List.of(urls))
                        .lease(DEFAULTS.lease())
                        .timeout(PATIENCE)
                        .restartGuard(false)
                        .connect())
                .lock(name);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFrozenOrDeadServerDelaysNoGrantRenewalOrClose(boolean frozen) throws Exception {
        // Any call that waited for that server would outlast the test's patience.
        Locks client = newClient(DEFAULTS.withLease(SHORT_LEASE).withTimeout(ofMinutes(10)));
        if (frozen) {
            server(0).freeze();
        } else {
            server(0).kill();
        }
        Background.run(() -> {
                    for (int i = 0; i < 100; i++) {
                        client.lock(name).acquire(PATIENCE).close();
                    }
                    assertStaysValid(client.lock(name).acquire(PATIENCE), SHORT_LEASE.plusSeconds(1));
                    assertThat(client.lock(name).isLocked()).isTrue();
                    client.close();
                })
                .result();
        assertThat(server(1).call("EXISTS", key)).isEqualTo("0");
    }

    @Test
    void itStartsWithAMinorityDownAndUsesThatServerOnceItIsBack() throws Exception {
        server(0).kill();
        DistributedLock lock = newClientsLock();
        lock.acquire(PATIENCE).close();
        server(0).restart();
        server(1).kill();
        assertThat(lock.tryAcquire(PATIENCE)).isPresent();

        server(2).kill();
        assertThatThrownBy(this::newClient)
                .isInstanceOf(RedisUnavailableException.class)
                .hasMessageContaining("no majority");
    }

    @Test
    void aServerThatForgetsTheKeyGivesNoSecondHolder() throws Exception {
        Lease lease = newClientsLock(DEFAULTS.withLease(SHORT_LEASE)).acquire(PATIENCE);
        eventually(() -> assertThat(onKeys("EXISTS", key)).hasSize(3));
        server(0).restartEmpty();
        assertThat(newClientsLock().tryAcquire(SHORT_LEASE.plusSeconds(1))).isEmpty();
        assertThat(lease.isValid()).isTrue();
    }

    @Test
    void aLeaseOutlivesOneServerAfterAnother() throws Exception {
        Lease lease = newClientsLock(DEFAULTS.withLease(ofSeconds(3))).acquire(PATIENCE);
        for (LocalRedis server : servers.servers()) {
            eventually(() -> assertThat(onKeys("EXISTS", key)).hasSize(3));
            server.restartEmpty();
        }
        eventually(() -> assertThat(onKeys("EXISTS", key)).hasSize(3));
        lease.close();
        awaitEveryKeyGone();
    }

    @Test
    void aRemovalFromAMajorityIsNoticedWithoutTheRest() throws Exception {
        Lease lease = newClientsLock(DEFAULTS.withLease(ofSeconds(3))).acquire(PATIENCE);
        eventually(() -> assertThat(onKeys("EXISTS", key)).hasSize(3));
        server(2).freeze();
        server(0).call("DEL", key);
        server(1).call("DEL", key);
        resultWithin(ofSeconds(1), lossOf(lease));
    }

    @Test
    void aServerThatStallsBetweenTheRoundsDoesNotHoldUpTheOthers() throws Exception {
        FaultProxy slow = proxyTo(0);
        DistributedLock lock =
                lockThrough(slow.url(), server(1).url(), server(2).url());
        server(2).call("SET", key, "another");
        lock.acquire(PATIENCE).close(); // Loads the script, whose text would match.
        Interception secondRound = slow.holdRequest("raise");
        CompletableFuture<Lease> attempt = lock.acquireAsync(PATIENCE);
        secondRound.awaitCaught(PATIENCE);
        server(2).call("DEL", key);
        assertThat(resultWithin(ofSeconds(5), attempt).isValid()).isTrue();
    }

    @Test
    void aRenewalByAMinorityExtendsNothing() throws Exception {
        Lease lease = newClientsLock(DEFAULTS.withLease(SHORT_LEASE)).acquire(PATIENCE);
        server(0).freeze();
        server(1).freeze();
        resultWithin(SHORT_LEASE, lossOf(lease));
    }

    @Test
    void tokensRiseFromOneMajorityToAnotherWhenACounterIsAhead() throws Exception {
        DistributedLock lock = newClientsLock();
        server(2).kill();
        lock.acquire(PATIENCE).close();
        server(0).call("SET", server(0).call("KEYS", "*:token"), Long.toString(1L << 52));
        Lease first = lock.acquire(PATIENCE);
        first.close();
        server(0).kill();
        server(2).restart();
        assertThat(lock.acquire(PATIENCE).token()).isGreaterThan(first.token()).isGreaterThan(1L << 52);
    }

    @Test
    void aKeyThatChangesHandsBetweenTheRoundsGrantsNothing() throws Exception {
        FaultProxy slow = proxyTo(0);
        // It comes back with this key, before the client's waiting request can reach it.
        server(2).call("SET", key, "another");
        server(2).kill();
        DistributedLock lock =
                lockThrough(slow.url(), server(1).url(), server(2).url());
        lock.acquire(PATIENCE).close();
        Interception secondRound = slow.holdRequest("raise");
        CompletableFuture<Lease> attempt = lock.acquireAsync(Duration.ZERO);
        secondRound.awaitCaught(PATIENCE);
        server(0).call("SET", key, "another");
        server(2).restart();
        assertThat(server(2).call("GET", key)).isEqualTo("another");
        secondRound.release();
        assertThat(Failures.of(attempt)).isInstanceOf(LatchkeyException.class);
    }

    @Test
    void aSlowServerThatTakesTheKeyAfterItsReleaseIsClearedToo() throws Exception {
        FaultProxy slow = proxyTo(0);
        DistributedLock lock =
                lockThrough(slow.url(), server(1).url(), server(2).url());
        for (int i = 0; i < 10; i++) {
            // The first round and the release wait for the connection side by side, and leave in either order.
            slow.refuse();
            slow.cut();
            eventually(() -> assertThat(server(0).info("clients")).containsEntry("connected_clients", "1"));
            lock.acquire(PATIENCE).close();
            server(0).call("CONFIG", "RESETSTAT");
            slow.heal();
            eventually(() -> assertThat(server(0).info("commandstats")).containsKey("cmdstat_set"));
            eventually(() -> assertThat(server(0).call("EXISTS", key)).isEqualTo("0"));
        }
    }

    /** Renewals count every server that has the key, so none may be made to give it up while the lease lasts. */
    @Test
    void aVoteWhoseReplyWasLostIsWithdrawnOnlyWithTheLease() throws Exception {
        FaultProxy slow = proxyTo(0);
        DistributedLock lock =
                lockThrough(slow.url(), server(1).url(), server(2).url());
        lock.acquire(PATIENCE).close();
        eventually(() -> assertThat(server(0).info("commandstats")).containsKey("cmdstat_del"));
        awaitEveryKeyGone();
        Interception firstRound = slow.dropReply("take");
        slow.refuse();
        Lease lease = lock.acquire(PATIENCE);
        firstRound.awaitAnswered(PATIENCE);
        server(0).call("CONFIG", "RESETSTAT");
        slow.heal();
        eventually(() -> assertThat(server(0).info("commandstats")).containsKey("cmdstat_evalsha"));
        throughout(
                ofMillis(500), () -> assertThat(server(0).call("EXISTS", key)).isEqualTo("1"));
        lease.close();
        awaitEveryKeyGone();
        assertThat(server(0).call("KEYS", "*:deadlines:*"))
                .as("the bar on the lost copy")
                .isNotEmpty();
    }

    @Test
    void theGuardKeepsARestartedServerFromGivingASecondHolder() throws Exception {
        QuorumLocks.Builder guarded = builder(servers.urls()).lease(ofSeconds(4));
        DistributedLock rival = closeLater(guarded.connect()).lock(name);
        DistributedLock lock = closeLater(guarded.connect()).lock(name);
        onceGranted(rival).close();
        awaitEveryKeyGone();
        server(2).call("SET", key, "another");
        Lease held = onceGranted(lock);

        server(1).kill();
        server(2).call("DEL", key);
        server(1).restartEmpty();

        Lease next = onceGranted(rival);
        assertThat(held.isValid()).isFalse();
        assertThat(next.token()).isGreaterThan(held.token());
    }

    private static Lease onceGranted(DistributedLock lock) {
        return Awaitility.await()
                .atMost(PATIENCE)
                .ignoreException(RedisUnavailableException.class)
                .until(lock::tryAcquire, Optional::isPresent)
                .orElseThrow();
    }

    @Test
    void theErrorNamesTheGuardAndItsTimeEvenWhenAnotherServerIsDown() {
        QuorumLocks.Builder guarded =
                builder(servers.urls()).maxLease(ofMinutes(10)).timeout(SHORT_TIMEOUT);
        String explanation = "(?s).*restart guard.*for another [56]\\d{5} ms.*restartGuard\\(false\\).*";
        assertThatThrownBy(closeLater(guarded.connect()).lock(name)::tryAcquire)
                .isInstanceOf(RedisUnavailableException.class)
                .hasMessageMatching(explanation);
        awaitEveryKeyGone();

        server(0).call("CONFIG", "SET", "appendfsync", "always");
        server(2).kill();
        assertThatThrownBy(closeLater(guarded.connect()).lock(name)::tryAcquire).hasMessageMatching(explanation);
    }

    @Test
    void serversThatPersistEveryWriteVoteAtOnce() {
        primaries().forEach(server -> server.call("CONFIG", "SET", "appendfsync", "always"));
        assertThat(closeLater(QuorumLocks.connect(servers.urls())).lock(name).tryAcquire())
                .isPresent();
    }

    @Test
    void serversThatStopSyncingDuringARewriteDoNot() {
        for (LocalRedis server : primaries()) {
            server.call("CONFIG", "SET", "appendfsync", "always");
            server.call("CONFIG", "SET", "no-appendfsync-on-rewrite", "yes");
        }
        QuorumLocks guarded =
                closeLater(builder(servers.urls()).maxLease(ofMinutes(10)).connect());
        assertThatThrownBy(guarded.lock(name)::tryAcquire).hasMessageContaining("restart guard");
    }

    @Test
    void serversThatAreNotIndependentAreRefused() {
        String first = server(0).url();
        String second = server(1).url();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> lockThrough(first, second))
                .withMessageContaining("number of servers");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> lockThrough(first, second, first + "/1"))
                .withMessageContaining("same server");
        assertQuorumRefuses(() -> lockThrough(first, second, proxyTo(0).url()), "same server");
        server(2).call("REPLICAOF", "127.0.0.1", Integer.toString(server(0).port()));
        assertQuorumRefuses(this::newClient, "replica");
    }

    @Test
    void aDuplicateThatWasDownAtTheStartGetsNoVote() {
        FaultProxy alias = proxyTo(0);
        alias.refuse();
        QuorumLocks.Builder builder = builder(List.of(server(0).url(), server(1).url(), alias.url()));
        DistributedLock lock = closeLater(
                        builder.restartGuard(false).timeout(SHORT_TIMEOUT).connect())
                .lock(name);
        alias.heal();
        server(1).kill();
        assertThatThrownBy(lock::tryAcquire).isInstanceOf(LatchkeyException.class);
        assertThat(logs.everything())
                .contains("same server as Redis at 127.0.0.1:" + server(0).port());
    }

    @Test
    void noLeaseMayBeLongerThanTheMaximum() {
        QuorumLocks.Builder builder = builder(servers.urls()).restartGuard(false);
        DistributedLock lock = closeLater(builder.connect()).lock(name);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> lock.withFixedLease(ofSeconds(31)))
                .withMessageContaining("maxLease");
        assertThat(lock.withFixedLease(ofSeconds(30)).tryAcquire()).isPresent();
        assertThatIllegalArgumentException()
                .isThrownBy(builder.maxLease(ofSeconds(29))::connect)
                .withMessageContaining("maxLease");
    }

    @Test
    void fencesRefuseTheOlderOfItsLeases() throws Exception {
        Lease older = newClientsLock().acquire(PATIENCE);
        deleteKey();
        Lease newer = newClientsLock().acquire(PATIENCE);

        FencedValue value = closeLater(Latchkey.connect(server(0).url())).fencedValue("stock");
        value.set(older, "1");
        assertThat(value.get(newer)).contains("1");
        assertThatThrownBy(() -> value.set(older, "0")).isInstanceOf(StaleTokenException.class);

        JdbcDataSource database = new JdbcDataSource();
        database.setURL("jdbc:h2:mem:quorum");
        try (Connection connection = database.getConnection()) {
            SqlSchema.migrate(database);
            connection.setAutoCommit(false);
            SqlFence.check(connection, "stock", newer);
            assertThatThrownBy(() -> SqlFence.check(connection, "stock", older))
                    .isInstanceOf(StaleTokenException.class);
        }
    }

    @Test
    void twoClientsThatNeverRestBothMakeProgress() throws Exception {
        List<DistributedLock> locks = List.of(newClientsLock(), newClientsLock());
        AtomicInteger threads = new AtomicInteger();
        AtomicInteger latest = new AtomicInteger();
        AtomicInteger changesOfClient = new AtomicInteger();
        Background.runOnThreads(8, () -> {
            int client = threads.getAndIncrement() % 2;
            while (changesOfClient.get() < 20) {
                try (Lease lease = locks.get(client).acquire(PATIENCE)) {
                    if (latest.getAndSet(client) != client) {
                        changesOfClient.incrementAndGet();
                    }
                    Thread.sleep(1);
                }
            }
        });
        assertThat(changesOfClient).hasValueGreaterThanOrEqualTo(20);
    }
}

package dev.latchkey.localredis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What holds for Sentinel and Cluster alike. The tests share one topology, so each also depends on its healing. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ReplicatedContract<T extends ReplicatedTopology> {
    static final String KEY = "key";

    /** Long enough that a busy machine causes no failover of its own. */
    static final Duration FAILURE_TIMEOUT = Duration.ofSeconds(2);

    final T topology;

    ReplicatedContract(T topology) {
        this.topology = topology;
    }

    @BeforeEach
    void beginHealthy() {
        topology.heal();
        assertThat(writeAndCountAcks(primary(), "old", 5_000)).isEqualTo(1);
    }

    @AfterAll
    void closingLeavesNoProcess() {
        topology.close();
        assertThat(ProcessHandle.current().children()).isEmpty();
    }

    @Test
    void aCutReplicaIsPromotedWithoutTheWritesItMissed() {
        LocalRedis primary = primary();
        LocalRedis replica = topology.replicasOf(primary).get(0);
        topology.cutReplication(replica);

        assertThat(writeAndCountAcks(primary, "lost", 100)).isZero();
        assertThat(topology.killAndFailOver(primary)).isSameAs(replica).isSameAs(primary());
        assertThat(replica.call("GET", KEY)).isEqualTo("old");
    }

    @Test
    void aPartitionedPrimaryIsReplacedAndLosesItsLastWrites() {
        LocalRedis primary = primary();
        topology.partition(primary);

        assertThat(writeAndCountAcks(primary, "lost", 100)).isZero();
        LocalRedis successor = topology.awaitFailover(primary);
        assertThat(primary.info("replication")).containsEntry("role", "master");
        topology.heal();
        assertThat(primary.info("replication")).containsEntry("master_link_status", "up");
        assertThat(successor.call("GET", KEY)).isEqualTo("old");
    }

    @Test
    void aPlannedFailoverKeepsTheData() {
        LocalRedis primary = primary();

        assertThat(topology.failOver(primary)).isNotSameAs(primary).isSameAs(primary());
        assertThat(primary().call("GET", KEY)).isEqualTo("old");
    }

    @Test
    void whatCannotWorkIsRefusedAtOnce() {
        LocalRedis primary = primary();
        LocalRedis replica = topology.replicasOf(primary).get(0);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> topology.failOver(replica))
                .withMessageContaining("not a primary");

        replica.freeze();
        assertThatIllegalStateException().isThrownBy(topology::awaitHealthy).withMessageContaining("heal it first");
        assertThatIllegalStateException().isThrownBy(() -> topology.cutReplication(replica));
        assertThatIllegalStateException()
                .isThrownBy(() -> topology.killAndFailOver(primary))
                .withMessageContaining("no replica");
        assertThat(primary.isRunning()).isTrue();
    }

    @Test
    @Tag("full")
    void aCutOutlastsARestartAndALongOneStillAllowsPromotion() {
        LocalRedis primary = primary();
        LocalRedis replica = topology.replicasOf(primary).get(0);
        topology.cutReplication(replica);
        for (int i = 0; i < 15; i++) {
            assertThat(writeAndCountAcks(primary, "lost", (int) topology.failureTimeout.toMillis()))
                    .isZero();
        }
        assertThat(topology.killAndFailOver(primary).call("GET", KEY)).isEqualTo("old");

        topology.heal();
        topology.cutReplication(primary);
        primary.restart();
        assertThat(writeAndCountAcks(replica, "new", 2_500)).isZero();
    }

    /** Runs longer with {@code -Dlatchkey.faults=N}, and differently with {@code -Dlatchkey.seed=N}. */
    @Test
    @Tag("full")
    void healsAfterAnyMixOfFaults() throws InterruptedException {
        Random random = new Random(Long.getLong("latchkey.seed", 1));
        for (int round = 0; round < Integer.getInteger("latchkey.faults", 12); round += 2) {
            LocalRedis primary = primary();
            LocalRedis replica = topology.replicasOf(primary).get(0);
            injectOwnFault(random);
            switch (random.nextInt(5)) {
                case 0 -> topology.failOver(primary);
                case 1 -> topology.killAndFailOver(primary);
                default -> inject(primary, random);
            }
            inject(replica, random);
            // How long the faults last decides how far the others get in reacting to them.
            Thread.sleep(random.nextInt(3 * (int) topology.failureTimeout.toMillis()));
            topology.heal();
            assertThat(writeAndCountAcks(primary(), "new", 5_000))
                    .as("round %d", round)
                    .isEqualTo(1);
        }
    }

    /** Starts, or not, a disturbance that only this kind of topology has. */
    abstract void injectOwnFault(Random random);

    private void inject(LocalRedis server, Random random) {
        switch (random.nextInt(7)) {
            case 0 -> server.kill();
            case 1 -> server.freeze();
            case 2 -> server.restart();
            case 3 -> server.restartEmpty();
            case 4 -> topology.cutReplication(server);
            case 5 -> topology.partition(server);
            default -> {}
        }
    }

    LocalRedis primary() {
        return topology.primaryOf(KEY);
    }

    static int writeAndCountAcks(LocalRedis primary, String value, int waitMillis) {
        try (Connection connection = new Connection(primary.port(), UTF_8)) {
            connection.call("SET", KEY, value);
            return Integer.parseInt(connection.call("WAIT", "1", Integer.toString(waitMillis)));
        }
    }
}

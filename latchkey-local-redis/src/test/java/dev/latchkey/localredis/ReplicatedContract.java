package dev.latchkey.localredis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/**
 * What holds for Sentinel and Cluster alike. A test borrows an idle topology, or starts one if there is none, and heals
 * it afterwards. So the quick tests share one, and those that wait for a failover run beside them.
 */
abstract class ReplicatedContract<T extends ReplicatedTopology> {
    static final String KEY = "key";

    /** Long enough that a stall of a second causes no failover of its own. */
    static final Duration FAILURE_TIMEOUT = Duration.ofSeconds(2);

    private static final int ACK_WAIT_MILLIS = 20_000;

    final T topology;
    private final Queue<T> idle;

    ReplicatedContract(Queue<T> idle, TopologyBuilder<T> builder) {
        this.idle = idle;
        this.topology = Objects.requireNonNullElseGet(idle.poll(), builder.failureTimeout(FAILURE_TIMEOUT)::start);
    }

    @BeforeEach
    void writeTheOldValue() {
        assertThat(writeAndCountAcks(primary(), "old", ACK_WAIT_MILLIS)).isEqualTo(1);
    }

    @AfterEach
    void healingBringsReplicationBack() {
        try {
            topology.heal();
            writeTheOldValue();
        } finally {
            idle.add(topology);
        }
    }

    static void closeLeavingNoProcess(Queue<? extends LocalTopology> idle) {
        List<ProcessHandle> processes = idle.stream()
                .flatMap(ReplicatedContract::processesOf)
                .flatMap(server -> ProcessHandle.of(server.pid()).stream())
                .toList();
        idle.forEach(LocalTopology::close);
        idle.clear();
        assertThat(processes).noneMatch(ProcessHandle::isAlive);
    }

    private static Stream<LocalRedis> processesOf(LocalTopology topology) {
        return Stream.concat(
                topology.servers().stream(),
                topology instanceof LocalSentinels group ? group.sentinels().stream() : Stream.empty());
    }

    @Test
    @Execution(CONCURRENT)
    void aCutReplicaIsPromotedWithoutTheWritesItMissed() {
        LocalRedis primary = primary();
        LocalRedis replica = topology.replicasOf(primary).get(0);
        topology.cutReplication(replica);

        assertThat(writeAndCountAcks(primary, "lost", 100)).isZero();
        assertThat(topology.killAndFailOver(primary)).isSameAs(replica).isSameAs(primary());
        assertThat(replica.call("GET", KEY)).isEqualTo("old");
    }

    @Test
    @Execution(CONCURRENT)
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
    @Execution(CONCURRENT)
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
    @Execution(CONCURRENT)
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
            assertThat(writeAndCountAcks(primary(), "new", ACK_WAIT_MILLIS))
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
        try (RespConnection connection = new RespConnection(primary.port(), UTF_8)) {
            connection.call("SET", KEY, value);
            return Integer.parseInt(connection.call("WAIT", "1", Integer.toString(waitMillis)));
        }
    }
}

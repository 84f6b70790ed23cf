package dev.latchkey.localredis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

class LocalClusterTest extends ReplicatedContract<LocalCluster> {
    private static final Queue<LocalCluster> IDLE = new ConcurrentLinkedQueue<>();

    LocalClusterTest() {
        super(IDLE, LocalCluster.builder(3));
    }

    @AfterAll
    static void closingLeavesNoProcess() {
        closeLeavingNoProcess(IDLE);
    }

    @Test
    void aHalfMovedSlotAnswersAskAndTryAgainUntilItIsHealed() {
        LocalRedis source = topology.primaryOf("{a}");
        source.call("MSET", "{a}1", "x", "{a}2", "y");
        SlotMove move = topology.moveSlotHalfway(topology.slotOf("{a}"));

        assertThat(move.keysLeft()).isEqualTo(1);
        assertThatIllegalStateException()
                .isThrownBy(() -> source.call("MGET", "{a}1", "{a}2"))
                .withMessageContaining("TRYAGAIN");
        move.moveKeys(1);
        assertThatIllegalStateException()
                .isThrownBy(() -> source.call("GET", "{a}1"))
                .withMessageContaining("ASK");
        topology.heal();
        assertThatIllegalStateException()
                .isThrownBy(() -> source.call("GET", "{a}1"))
                .withMessageContaining("MOVED");
        assertThat(topology.primaryOf("{a}").call("MGET", "{a}1", "{a}2")).isEqualTo("x\ny");
    }

    @Test
    @Execution(CONCURRENT)
    void aMoveIsFinishedAfterItsSourceHasFailedOver() {
        LocalRedis source = topology.primaryOf("{c}");
        source.call("MSET", "{c}1", "x", "{c}2", "y");
        topology.moveSlotHalfway(topology.slotOf("{c}"));
        topology.awaitHealthy();

        LocalRedis successor = topology.killAndFailOver(source);
        topology.heal();

        assertThat(topology.primaryOf("{c}")).isNotIn(source, successor);
        assertThat(topology.primaryOf("{c}").call("MGET", "{c}1", "{c}2")).isEqualTo("x\ny");
    }

    @Test
    void aSlotMovesWithKeysThatAreNotText() {
        String key = "{b}\n\u00ff";
        LocalRedis source = topology.primaryOf("{b}");
        try (RespConnection connection = new RespConnection(source.port(), ISO_8859_1)) {
            connection.call("SET", key, "x");
        }

        LocalRedis target = topology.moveSlot(topology.slotOf("{b}"));

        assertThat(topology.primaries()).hasSize(3).containsOnlyOnce(source, target);
        try (RespConnection connection = new RespConnection(target.port(), ISO_8859_1)) {
            assertThat(connection.call("GET", key)).isEqualTo("x");
        }
    }

    @Test
    void sizesOutOfRangeAreRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> LocalCluster.builder(2));
        assertThatIllegalArgumentException().isThrownBy(() -> topology.moveSlot(16_384));
    }

    @Override
    void injectOwnFault(Random random) {
        if (random.nextBoolean()) {
            topology.moveSlotHalfway(topology.slotOf(KEY));
        }
    }
}

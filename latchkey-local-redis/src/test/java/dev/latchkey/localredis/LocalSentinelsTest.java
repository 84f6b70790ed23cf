package dev.latchkey.localredis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

class LocalSentinelsTest extends ReplicatedContract<LocalSentinels> {
    private static final Queue<LocalSentinels> IDLE = new ConcurrentLinkedQueue<>();

    LocalSentinelsTest() {
        super(IDLE, LocalSentinels.builder().config("maxmemory", "64mb"));
    }

    @AfterAll
    static void closingLeavesNoProcess() {
        closeLeavingNoProcess(IDLE);
    }

    @Test
    void theUrlListsTheSentinelsAndSettingsReachEveryServer() {
        List<LocalRedis> sentinels = topology.sentinels();
        assertThat(topology.url())
                .isEqualTo(
                        "redis-sentinel://127.0.0.1:%d,127.0.0.1:%d,127.0.0.1:%d#latchkey",
                        sentinels.get(0).port(),
                        sentinels.get(1).port(),
                        sentinels.get(2).port());
        assertThat(topology.servers())
                .hasSize(2)
                .allSatisfy(server -> assertThat(server.info("memory")).containsEntry("maxmemory", "67108864"));
    }

    @Test
    void sizesOutOfRangeAreRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LocalSentinels.builder().replicas(6));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LocalSentinels.builder().failureTimeout(Duration.ZERO));
    }

    @Override
    void injectOwnFault(Random random) {
        LocalRedis sentinel = topology.sentinels().get(random.nextInt(3));
        switch (random.nextInt(4)) {
            case 0 -> sentinel.kill();
            case 1 -> sentinel.freeze();
            default -> {}
        }
    }
}

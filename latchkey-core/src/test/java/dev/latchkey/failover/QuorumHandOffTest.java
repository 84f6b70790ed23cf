package dev.latchkey.failover;

import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.localredis.LocalServers;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Quorum;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("a lock is handed off only if both rounds of its grant took less than 10 ms")
class QuorumHandOffTest extends LockFixture {
    QuorumHandOffTest() {
        super(Quorum.of(LocalServers.start(3)));
    }

    @Test
    void waitersInOneClientGetTheLockByHandOff() {
        DistributedLock lock = newClientsLock();
        eventually(() -> assertThat(isHandedOff(lock)).isTrue());
        eventually(() -> assertThat(isHandedOff(lock.withFixedLease(PATIENCE))).isTrue());
    }

    /** Its key would outlive the time for which a restarted server has no vote. */
    @Test
    void aFixedLeaseAsLongAsTheMaximumIsNotHandedOff() {
        DistributedLock lock = newClientsLock();
        eventually(() -> assertThat(isHandedOff(lock)).isTrue());

        for (int i = 0; i < 5; i++) {
            assertThat(isHandedOff(lock.withFixedLease(ofDays(30)))).isFalse();
        }
    }

    /** Tokens from Redis follow its clock in microseconds, so only a hand-off gives the very next one. */
    private static boolean isHandedOff(DistributedLock lock) {
        List<CompletableFuture<Long>> tokens = Stream.generate(
                        () -> lock.acquireAsync(PATIENCE).thenApply(lease -> {
                            lease.close();
                            return lease.token();
                        }))
                .limit(20)
                .toList();
        List<Long> granted = tokens.stream().map(CompletableFuture::join).toList();
        return granted.stream().anyMatch(token -> granted.contains(token + 1));
    }
}

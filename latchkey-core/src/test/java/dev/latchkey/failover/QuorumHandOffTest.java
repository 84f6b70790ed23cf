package dev.latchkey.failover;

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

    /** Tokens from Redis follow its clock in microseconds, so only a hand-off gives the very next one. */
    @Test
    void waitersInOneClientGetTheLockByHandOff() {
        DistributedLock lock = newClientsLock();
        eventually(() -> {
            List<CompletableFuture<Long>> tokens = Stream.generate(
                            () -> lock.acquireAsync(PATIENCE).thenApply(lease -> {
                                lease.close();
                                return lease.token();
                            }))
                    .limit(20)
                    .toList();
            List<Long> granted = tokens.stream().map(CompletableFuture::join).toList();
            assertThat(granted).anyMatch(token -> granted.contains(token + 1));
        });
    }
}

package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.RedisUnavailableException;
import dev.latchkey.localredis.Interception;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.SingleServerFixture;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** A command runs, its reply is lost, and the client sends it again. */
@Execution(CONCURRENT)
class LostReplyTest extends SingleServerFixture {
    @Test
    void aRepeatedAcquireIsOneHoldThatOneReleaseFrees() throws Exception {
        DistributedLock lock = distantLock(DEFAULTS);
        Interception lost = network.dropReply("claim");
        assertThat(lock.tryLock()).isTrue();
        lost.awaitAnswered(PATIENCE);

        assertThat(lock.getHoldCount()).isOne();
        lock.unlock();
        assertThat(keyExists()).isFalse();
        assertThat(lock.tryLock()).isTrue();
    }

    @Test
    void aGrantWhoseCallerGaveUpIsReleasedWhenRedisIsBack() throws Exception {
        DistributedLock lock = distantLock(IMPATIENT);
        loseNextReplyAndStayAway("claim");
        assertThatThrownBy(lock::tryAcquire).isInstanceOf(RedisUnavailableException.class);
        assertThat(keyExists()).isTrue();

        network.heal();
        awaitKeyGone();
    }

    @Test
    void aRepeatedReleaseReportsNoLossAndSparesTheNextHolder() throws Exception {
        DistributedLock next = newClientsLock();
        Lease lease = distantLock(DEFAULTS).acquire(PATIENCE);
        CompletableFuture<String> loss = lossOf(lease);
        loseNextReplyAndStayAway("release");
        Background<Void> closing = Background.run(lease::close);
        next.acquire(PATIENCE);

        network.heal();
        closing.result();
        assertThat(keyExists()).isTrue();
        assertThat(loss).isNotDone();
    }

    @Test
    void aReleaseIsRetriedAfterCloseHasReturned() throws Exception {
        Lease lease = distantLock(IMPATIENT).acquire(PATIENCE);
        network.refuse();
        network.cut();
        lease.close();
        throughout(SHORT_TIMEOUT.plusMillis(500), () -> assertThat(keyExists()).isTrue());

        network.heal();
        awaitKeyGone();
    }

    @Test
    void aRepeatedForceUnlockSparesTheNextHolder() throws Exception {
        DistributedLock operator = distantLock(DEFAULTS);
        DistributedLock next = newClientsLock();
        redis.call("SET", key, "loads the scripts");
        operator.forceUnlock();
        newClientsLock().acquire(PATIENCE);
        // Of forceUnlock's two calls, only the one that deletes names the queue.
        loseNextReplyAndStayAway(":queue:");
        Background<Boolean> forcing = Background.call(operator::forceUnlock);
        next.acquire(PATIENCE);

        network.heal();
        assertThat(forcing.result()).isTrue();
        assertThat(keyExists()).isTrue();
    }

    @Test
    void aLeaseSurvivesARenewalThatFails() throws Exception {
        Duration length = ofSeconds(3);
        Lease lease = distantLock(DEFAULTS.withLease(length)).acquire(PATIENCE);
        Interception lost = network.dropReply(key);
        lost.awaitAnswered(PATIENCE);
        assertStaysValid(lease, length);
    }

    @Test
    void aLeaseSurvivesRenewalsThatFailUntilLateInItsTime() throws Exception {
        Duration length = ofSeconds(6);
        Lease lease = distantLock(DEFAULTS.withLease(length)).acquire(PATIENCE);
        network.refuse();
        network.cut();
        assertStaysValid(lease, ofSeconds(4));
        network.heal();
        assertStaysValid(lease, ofSeconds(3));
    }
}

package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.testing.SingleServerFixture;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Living beside other programs that use the same key. */
@Execution(CONCURRENT)
class ForeignHolderTest extends SingleServerFixture {
    @Test
    void theKeyIsAStringWithATtlThatShutsOutSetNx() throws Exception {
        newClientsLock().acquire(PATIENCE);
        assertThat(redis.call("GET", key)).matches("latchkey:\\w+:\\w+:" + THIS_PROCESS + ".+");
        assertThat(keyTtl()).isPositive();
        assertThat(redis.call("SET", key, "foreign", "NX", "PX", "1000")).isEmpty();
    }

    @Test
    void aSetNxHolderIsRespectedAndNamed() throws Exception {
        DistributedLock lock = newClientsLock();
        redis.call("SET", key, "old-shop-7", "NX", "EX", "600");
        assertThat(lock.isLocked()).isTrue();
        assertThatThrownBy(() -> lock.acquire(ofMillis(100)))
                .isInstanceOf(LockTimeoutException.class)
                .hasMessageContaining("old-shop-7");
        assertThat(redis.call("GET", key)).isEqualTo("old-shop-7");
    }

    @Test
    void aForeignReleaseIsNoticedByPollingFaster() throws Exception {
        DistributedLock lock = newClientsLock();
        awaitSubscribers(1);
        int turns = 20;
        Duration atTheUsualPace = ofMillis(800).multipliedBy(turns);
        Duration taken = runningTimeOf(() -> {
            for (int turn = 0; turn < turns; turn++) {
                redis.call("SET", key, "foreign");
                CompletableFuture<Lease> waiter = lock.acquireAsync(PATIENCE);
                awaitQueued(1);
                deleteKey();
                resultOf(waiter).close();
            }
        });
        assertThat(taken).isLessThan(atTheUsualPace.dividedBy(2));
    }

    @Test
    void aKeyOfAnotherTypeCountsAsHeldAndCanBeForced() throws Exception {
        DistributedLock lock = newClientsLock();
        redis.call("HSET", key, "holder", "1");
        assertThat(lock.isLocked()).isTrue();
        assertThat(lock.tryAcquire(ofMillis(100))).isEmpty();
        assertThat(redis.call("HGET", key, "holder")).isEqualTo("1");

        assertThat(lock.forceUnlock()).isTrue();
        assertThat(lock.tryAcquire()).isPresent();
    }

    @Test
    void aKeyThatTurnsIntoAnotherTypeCostsOnlyItsOwnLease() throws Exception {
        Locks client = newClient(DEFAULTS.withLease(SHORT_LEASE));
        Lease bystander = client.lock("bystander").acquire(PATIENCE);
        Lease lease = client.lock(name).acquire(PATIENCE);
        deleteKey();
        redis.call("HSET", key, "holder", "1");

        resultOf(lossOf(lease));
        assertStaysValid(bystander, SHORT_LEASE);
        assertThat(redis.call("PTTL", key)).isEqualTo("-1");
    }

    @Test
    void thePrefixChoosesTheKeyAndMayBeEmpty() throws Exception {
        for (String prefix : List.of("", "{shop}:")) {
            closeLater(Latchkey.builder(redis.url()).keyPrefix(prefix).connect())
                    .lock(name)
                    .acquire(PATIENCE);
            assertThat(redis.call("EXISTS", prefix + name)).isEqualTo("1");
        }
    }
}

package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.testing.Background;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Topology;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The lock as a {@link java.util.concurrent.locks.Lock}. */
@SuppressWarnings("LockNotBeforeTry") // Each lock and unlock is a step under test; closing the client cleans up.
abstract class ReentrancyContract extends LockFixture {
    ReentrancyContract(Topology topology) {
        super(topology);
    }

    @Test
    void onlyTheLastUnlockFreesTheLock() throws Exception {
        DistributedLock lock = newClientsLock();
        lock.lock();
        long token = lock.currentLease().orElseThrow().token();
        lock.lockInterruptibly();
        assertThat(lock.tryLock()).isTrue();
        assertThat(lock.tryLock(0, SECONDS)).isTrue();

        for (int holds = 4; holds > 0; holds--) {
            assertThat(lock.getHoldCount()).isEqualTo(holds);
            assertThat(lock.currentLease().map(Lease::token)).contains(token);
            assertThat(keyExists()).isTrue();
            lock.unlock();
        }
        assertThat(lock.getHoldCount()).isZero();
        assertThat(lock.currentLease()).isEmpty();
        assertThat(lock.isLocked()).isFalse();
    }

    @Test
    void aHoldBelongsToAClientANameAndAThreadWhicheverHandleTookIt() throws Exception {
        Locks client = newClient();
        client.lock(name).lock();
        assertThat(client.lock(name).withFixedLease(PATIENCE).isHeldByCurrentThread())
                .isTrue();
        assertThat(client.lock("another name").isHeldByCurrentThread()).isFalse();
        assertThat(newClientsLock().tryLock()).isFalse();
        assertThat(Background.call(client.lock(name)::tryLock).result()).isFalse();

        client.lock(name).unlock();
        assertThat(client.lock(name).isLocked()).isFalse();
    }

    @Test
    void unlockingWithoutHoldingThrowsAndFreesNothing() throws Exception {
        DistributedLock lock = newClientsLock();
        assertThatThrownBy(lock::unlock).isExactlyInstanceOf(IllegalMonitorStateException.class);
        lock.lock();
        assertThat(Background.run(lock::unlock).failure()).isExactlyInstanceOf(IllegalMonitorStateException.class);

        DistributedLock other = newClientsLock();
        assertThat(other.tryLock(50, MILLISECONDS)).isFalse();
        assertThatThrownBy(other::unlock).isExactlyInstanceOf(IllegalMonitorStateException.class);
        assertThat(lock.currentLease().filter(Lease::isValid)).isPresent();
        assertThat(keyExists()).isTrue();
    }

    @Test
    void reenteringWithAShorterFixedLeaseLeavesTheOuterHoldRenewed() throws Exception {
        DistributedLock lock = newClientsLock(DEFAULTS.withLease(SHORT_LEASE));
        lock.lock();
        lock.lock(10, MILLISECONDS);
        assertThat(lock.withFixedLease(ofMillis(10)).tryLock()).isTrue();
        lock.unlock();
        assertStaysValid(lock.currentLease().orElseThrow(), SHORT_LEASE.plusMillis(500));
        assertThat(keyExists()).isTrue();
    }

    @Test
    void reenteringDoesNotMakeAFixedHoldRenewed() {
        DistributedLock lock = newClientsLock();
        lock.lock(SHORT_LEASE.toMillis(), MILLISECONDS);
        lock.lock();
        assertInvalidOnceTheKeyExpires(lock.currentLease().orElseThrow());
    }

    @Test
    void aLeaseArgumentSetsTheTtlAndMinusOneMeansTheUsualLease() throws Exception {
        DistributedLock lock = newClientsLock();
        assertThat(lock.tryLock(0, 20, SECONDS)).isTrue();
        assertThat(keyTtl()).isBetween(ofSeconds(10), ofSeconds(20));
        lock.unlock();

        lock.lock(-1, SECONDS);
        assertThat(keyTtl()).isBetween(DEFAULTS.lease().minus(PATIENCE), DEFAULTS.lease());
    }

    @Test
    void lockWaitsThroughAnInterruptAndKeepsTheFlag() throws Exception {
        DistributedLock lock = newClientsLock();
        Lease held = newClientsLock().acquire(PATIENCE);
        Background<Boolean> waiter = Background.call(() -> {
            lock.lock();
            return lock.isHeldByCurrentThread() && Thread.interrupted();
        });
        waiter.awaitBlocked().interrupt();
        throughout(ofMillis(200), () -> assertThat(waiter.isDone()).isFalse());
        held.close();
        assertThat(waiter.result()).isTrue();
    }

    @Test
    void anInterruptedThreadCanTryAndReleaseAndKeepsItsFlag() throws Exception {
        DistributedLock lock = newClientsLock();
        Background<Boolean> flag = Background.call(() -> {
            Thread.currentThread().interrupt();
            lock.tryAcquire().orElseThrow().close();
            assertThat(lock.tryLock()).isTrue();
            lock.unlock();
            return Thread.interrupted();
        });
        assertThat(flag.result()).isTrue();
        assertThat(lock.isLocked()).isFalse();
    }

    @Test
    void reentryBeyondItsLimitIsRefusedAndKeepsTheCount() {
        DistributedLock lock = newClientsLock();
        int limit = 65_535;
        IntStream.range(0, limit).forEach(depth -> lock.lock());
        assertThatThrownBy(lock::lock).isExactlyInstanceOf(IllegalMonitorStateException.class);
        assertThat(lock.getHoldCount()).isEqualTo(limit);
    }

    @Test
    void conditionsAreNotSupported() {
        assertThatThrownBy(newClientsLock()::newCondition).isInstanceOf(UnsupportedOperationException.class);
    }
}

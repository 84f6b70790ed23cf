package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Topology;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** How a holder learns that its lease is gone. */
@SuppressWarnings("LockNotBeforeTry") // Each lock and unlock is a step under test; closing the client cleans up.
abstract class LossContract extends LockFixture {
    LossContract(Topology topology) {
        super(topology);
    }

    @Test
    void aDeletedKeyIsNoticedWithinAThirdOfTheLease() throws Exception {
        Duration length = ofSeconds(6);
        Lease lease = newClientsLock(DEFAULTS.withLease(length)).acquire(PATIENCE);
        deleteKey();
        resultWithin(length.dividedBy(3), lossOf(lease));
        assertThat(lease.isValid()).isFalse();
        assertThat(keyExists()).isFalse();
    }

    @Test
    void aLossIsReportedOnceByCallbackWarningAndClose() throws Exception {
        Lease lease = newClientsLock(DEFAULTS.withLease(SHORT_LEASE)).acquire(PATIENCE);
        AtomicInteger calls = new AtomicInteger();
        lease.onLost(calls::incrementAndGet);
        deleteKey();
        eventually(() -> assertThat(calls).hasValue(1));

        assertThatThrownBy(lease::close).isInstanceOf(LeaseLostException.class).hasMessageContaining(name);
        assertThatNoException().isThrownBy(lease::close);
        throughout(SHORT_LEASE, () -> assertThat(calls).hasValue(1));
        assertThat(logs.warningsAbout(name)).hasSize(1);
    }

    @Test
    void callbacksRunOnCallbackThreadsWhetherAddedBeforeOrAfterTheLoss() throws Exception {
        Lease lease = newClientsLock().withFixedLease(SHORT_LEASE).acquire(PATIENCE);
        assertThat(resultOf(lossOf(lease))).startsWith("latchkey-callback");
        assertThat(resultOf(lossOf(lease))).startsWith("latchkey-callback");
    }

    @Test
    void aLeaseClosedWhileValidIsNeverReportedLost() throws Exception {
        Lease lease = newClientsLock(DEFAULTS.withLease(SHORT_LEASE)).acquire(PATIENCE);
        CompletableFuture<String> addedBefore = lossOf(lease);
        lease.close();
        CompletableFuture<String> addedAfter = lossOf(lease);
        throughout(
                SHORT_LEASE.plusMillis(500),
                () -> assertThat(List.of(addedBefore, addedAfter)).noneMatch(Future::isDone));
        assertThat(logs.warningsAbout(name)).isEmpty();
    }

    @Test
    void localWaitersDoNotWaitForALostHolderToFinish() throws Exception {
        DistributedLock lock = newClientsLock(DEFAULTS.withLease(SHORT_LEASE));
        Lease old = lock.acquire(PATIENCE);
        CompletableFuture<Lease> waiter = lock.acquireAsync(PATIENCE);
        deleteKey();
        Lease next = resultOf(waiter);
        assertThat(old.isValid()).isFalse();

        assertThatThrownBy(old::close).isInstanceOf(LeaseLostException.class);
        assertThat(next.isValid()).isTrue();
        assertThat(keyExists()).isTrue();
    }

    @Test
    void aLostHoldRefusesReentryAndStillOwesItsUnlocks() throws Exception {
        DistributedLock lock = newClientsLock(DEFAULTS.withLease(SHORT_LEASE));
        lock.lock();
        lock.lock();
        deleteKey();
        resultOf(lossOf(lock.currentLease().orElseThrow()));

        assertThatThrownBy(lock::lock).isInstanceOf(LeaseLostException.class);
        assertThatThrownBy(lock::tryLock).isInstanceOf(LeaseLostException.class);
        assertThat(lock.getHoldCount()).isEqualTo(2);
        lock.unlock();
        assertThat(lock.isHeldByCurrentThread()).isTrue();
        assertThatThrownBy(lock::unlock).isInstanceOf(LeaseLostException.class);
        assertThat(lock.isHeldByCurrentThread()).isFalse();
        assertThat(lock.tryLock(PATIENCE.toSeconds(), SECONDS)).isTrue();
    }
}

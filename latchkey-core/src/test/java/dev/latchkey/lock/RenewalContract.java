package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.testing.Background;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Topology;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** How long a lease lasts. */
abstract class RenewalContract extends LockFixture {
    RenewalContract(Topology topology) {
        super(topology);
    }

    @Test
    void renewedLeasesOutliveTheirLengthAndTheThreadThatTookThem() throws Exception {
        Locks client = newClient(DEFAULTS.withLease(SHORT_LEASE));
        List<Lease> leases = new ArrayList<>();
        leases.add(Background.call(() -> client.lock(name).acquire(PATIENCE)).result());
        for (int i = 0; i < 300; i++) {
            leases.add(client.lock("other:" + i).acquire(PATIENCE));
        }
        throughout(SHORT_LEASE.multipliedBy(2), () -> assertThat(leases).allMatch(Lease::isValid));
        assertThat(keyTtl()).isBetween(ofMillis(1), SHORT_LEASE);
    }

    @Test
    void aLeaseThatWasHandedOnIsRenewedToo() throws Exception {
        DistributedLock lock = newClientsLock(DEFAULTS.withLease(SHORT_LEASE));
        assertStaysValid(lastOfManyQuickHolders(lock, lock), SHORT_LEASE.plusMillis(500));
        assertThat(keyExists()).isTrue();
    }

    @Test
    void aFixedLeaseTurnsInvalidBeforeItsKeyExpires() throws Exception {
        DistributedLock lock = newClientsLock(DEFAULTS.withLease(SHORT_LEASE));
        Lease lease = lock.withFixedLease(SHORT_LEASE).acquire(PATIENCE);
        assertThat(lease.isValid()).isTrue();
        assertInvalidOnceTheKeyExpires(lease);
    }

    @Test
    void aFixedLeaseDoesNotInheritTheRenewedOneBeforeIt() throws Exception {
        DistributedLock lock = newClientsLock();
        Lease fixed = lastOfManyQuickHolders(lock, lock.withFixedLease(SHORT_LEASE));
        // A quorum's slowest server may still have an earlier holder's key. An inherited lease would outlast the wait.
        eventually(() -> assertThat(keyTtl()).isLessThanOrEqualTo(SHORT_LEASE));
        assertInvalidOnceTheKeyExpires(fixed);
    }

    @Test
    void aHolderThatHangsIsNamedInAWarningAndKeepsTheLock() throws Exception {
        DistributedLock lock = newClientsLock(DEFAULTS.withLease(SHORT_LEASE));
        Lease lease = lock.acquire(PATIENCE);

        // The warning comes after ten leases.
        assertStaysValid(lease, SHORT_LEASE.multipliedBy(9));
        eventually(() -> assertThat(logs.warningsAbout(name)).anyMatch(line -> line.contains("has been held for")));
        assertThat(lease.isValid()).isTrue();
    }

    @Test
    void maxHoldEndsAHangingHoldAsALossAndTheLockMovesOn() throws Exception {
        DistributedLock next = newClientsLock();
        Duration maxHold = ofSeconds(1);
        DistributedLock lock = newClientsLock(DEFAULTS.withMaxHold(maxHold));
        Duration held = timeOf(() -> {
            Lease hanging = lock.acquire(PATIENCE);
            next.acquire(PATIENCE);
            assertThat(hanging.isValid()).isFalse();
            assertThatThrownBy(hanging::close).isInstanceOf(LeaseLostException.class);
        });
        assertThat(held).isGreaterThanOrEqualTo(maxHold);
    }

    @Test
    void callbacksThatThrowOrBlockStopNeitherRenewalNorOtherCallbacks() throws Exception {
        Locks client = newClient(DEFAULTS.withLease(SHORT_LEASE));
        Lease survivor = client.lock("survivor").acquire(PATIENCE);
        Lease doomed = client.lock(name).acquire(PATIENCE);
        CompletableFuture<Void> unblocked = new CompletableFuture<>();
        closeLater(() -> unblocked.complete(null));
        doomed.onLost(() -> {
            throw new IllegalStateException("a callback that throws");
        });
        doomed.onLost(unblocked::join);
        CompletableFuture<String> loss = lossOf(doomed);

        deleteKey();
        resultOf(loss);
        assertStaysValid(survivor, SHORT_LEASE.plusMillis(500));
    }

    /** Queues holders that close at once, so that the last lease most likely comes by hand-off where that is allowed. */
    private static Lease lastOfManyQuickHolders(DistributedLock lock, DistributedLock lastHandle) throws Exception {
        Lease first = lock.acquire(PATIENCE);
        List<CompletableFuture<Void>> quick = Stream.generate(
                        () -> lock.acquireAsync(PATIENCE).thenAccept(Lease::close))
                .limit(20)
                .toList();
        CompletableFuture<Lease> last = lastHandle.acquireAsync(PATIENCE);
        first.close();
        resultOf(CompletableFuture.allOf(quick.toArray(CompletableFuture<?>[]::new)));
        return resultOf(last);
    }
}

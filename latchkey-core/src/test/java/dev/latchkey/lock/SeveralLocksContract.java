package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.RedisUnavailableException;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.Failures;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Topology;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Taking several locks, all or none. In the order of taking, {@code name} comes before {@code last}. */
abstract class SeveralLocksContract extends LockFixture {
    /** Outlasts the test, so that the end of the wait cannot be what frees the locks. */
    private static final Duration ENDLESS = Duration.ofHours(1);

    private final String last = name + ":last";

    SeveralLocksContract(Topology topology) {
        super(topology);
    }

    @Test
    void namesInManySlotsAreAllHeldEachWithItsTokenAndAllFreed() throws Exception {
        List<String> names = IntStream.range(0, 20).mapToObj(i -> name + i).toList();
        Locks other = newClient();
        MultiLease all = newClient().lockAll(names).acquire(PATIENCE);
        assertThat(all.isValid()).isTrue();
        assertThat(names).allMatch(each -> other.lock(each).isLocked());

        all.close();
        assertThat(all.isValid()).isFalse();
        assertThatNoException().isThrownBy(all::close);
        try (MultiLease next = other.lockAll(names).acquire(PATIENCE)) {
            assertThat(names).allMatch(each -> next.token(each) > all.token(each));
        }
    }

    @Test
    void oppositeOrdersNeitherDeadlockNorOverlap() throws Exception {
        AtomicInteger inside = new AtomicInteger();
        AtomicLong lastToken = new AtomicLong();
        List<Locks> clients = List.of(newClient(), newClient());
        AtomicInteger threads = new AtomicInteger();
        Background.runOnThreads(4, () -> {
            int thread = threads.getAndIncrement();
            MultiLock both =
                    clients.get(thread / 2).lockAll(thread % 2 == 0 ? List.of(name, last) : List.of(last, name));
            for (int round = 0; round < 25; round++) {
                try (MultiLease lease = both.acquire(PATIENCE)) {
                    assertThat(inside.incrementAndGet()).isOne();
                    assertThat(lease.token(last)).isGreaterThan(lastToken.getAndSet(lease.token(last)));
                    Thread.sleep(1);
                    inside.decrementAndGet();
                }
            }
        });
    }

    @Test
    void aBusyMemberIsNamedAndTheOthersAreFreed() throws Exception {
        Locks other = newClient();
        other.lock(last).acquire(PATIENCE);
        MultiLock both = newClient().lockAll(last, name);

        assertThat(both.tryAcquire()).isEmpty();
        assertThat(both.tryAcquire(ofMillis(50))).isEmpty();
        assertThatThrownBy(() -> both.acquire(ofMillis(100)))
                .isInstanceOf(LockTimeoutException.class)
                .hasMessageContainingAll(last, "100 ms");
        assertAnotherClientGetsTheLock();
    }

    @Test
    void oneWaitLimitCoversAllTheNames() throws Exception {
        Locks other = newClient();
        MultiLock both = newClient().lockAll(name, last);
        other.lock(last).acquire(PATIENCE);
        other.lock(name).withFixedLease(ofSeconds(2)).acquire(PATIENCE);
        assertThat(failureWithin(ofSeconds(3), both.acquireAsync(ofSeconds(3))))
                .isInstanceOf(LockTimeoutException.class);
    }

    @Test
    void cancellingHalfwayFreesWhatWasTakenAndWithdrawsTheWait() throws Exception {
        Lease blocker = newClient().lock(last).acquire(PATIENCE);
        CompletableFuture<MultiLease> attempt = newClient().lockAll(name, last).acquireAsync(ENDLESS);
        awaitFirstTaken();
        assertThat(attempt.cancel(false)).isTrue();
        assertBothComeFree(blocker);
    }

    @Test
    void anInterruptHalfwayFreesWhatWasTakenAndWithdrawsTheWait() throws Exception {
        Lease blocker = newClient().lock(last).acquire(PATIENCE);
        MultiLock both = newClient().lockAll(name, last);
        Background<MultiLease> attempt = Background.call(() -> both.acquire(ENDLESS));
        awaitFirstTaken();
        attempt.interrupt();
        assertThat(attempt.failure()).isInstanceOf(InterruptedException.class);
        assertBothComeFree(blocker);
    }

    @Test
    void closingTheClientHalfwayFailsTheWaitAndFreesWhatWasTaken() throws Exception {
        Lease blocker = newClient().lock(last).acquire(PATIENCE);
        Locks client = newClient();
        MultiLock both = client.lockAll(name, last);
        CompletableFuture<MultiLease> attempt = both.acquireAsync(PATIENCE);
        awaitFirstTaken();
        client.close();
        assertThat(Failures.of(attempt)).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(both::tryAcquire).isInstanceOf(IllegalStateException.class);
        assertBothComeFree(blocker);
    }

    @Test
    void anOutageHalfwayIsAnErrorAndLeavesNothingHeld() throws Exception {
        Lease blocker = newClient().lock(last).acquire(PATIENCE);
        MultiLock both = newClient(IMPATIENT).lockAll(name, last);
        CompletableFuture<MultiLease> attempt = both.acquireAsync(PATIENCE);
        awaitFirstTaken();
        try (AutoCloseable outage = outage()) {
            assertThat(Failures.of(attempt)).isInstanceOf(RedisUnavailableException.class);
        }
        assertBothComeFree(blocker);
    }

    @Test
    void aCancelThatRacesTheGrantsLeavesAllKnowinglyHeldOrFree() throws Exception {
        List<String> names = List.of(name, name + ":between", last);
        MultiLock all = newClient().lockAll(names);
        Random random = new Random(42);
        for (int race = 0; race < 100; race++) {
            CompletableFuture<MultiLease> attempt = all.acquireAsync(PATIENCE);
            LockSupport.parkNanos(random.nextInt(3_000_000));
            if (!attempt.cancel(false)) {
                assertThat(resultOf(attempt).isValid()).isTrue();
                resultOf(attempt).close();
            }
        }
        assertThat(newClient().lockAll(names).tryAcquire(PATIENCE)).isPresent();
    }

    @Test
    void losingOneMemberLosesAndFreesTheWholeAndIsReportedOnce() throws Exception {
        MultiLease both =
                newClient(DEFAULTS.withLease(SHORT_LEASE)).lockAll(name, last).acquire(PATIENCE);
        AtomicInteger calls = new AtomicInteger();
        both.onLost(calls::incrementAndGet);
        deleteKey();

        resultOf(lossOf(both.lease(last)));
        assertThat(both.isValid()).isFalse();
        assertThat(newClient().lockAll(name, last).tryAcquire(PATIENCE)).isPresent();
        assertThatThrownBy(both::close).isInstanceOf(LeaseLostException.class).hasMessageContaining(name);
        assertThatNoException().isThrownBy(both::close);
        eventually(() -> assertThat(calls).hasValue(1));
    }

    @Test
    void aMemberLostWhileALaterOneIsAwaitedIsTakenAgain() throws Exception {
        Lease blocker = newClient().lock(last).acquire(PATIENCE);
        CompletableFuture<MultiLease> attempt =
                newClient().lockAll(name, last).withFixedLease(SHORT_LEASE).acquireAsync(PATIENCE);
        awaitFirstTaken();
        awaitKeyGone();
        Lease between = newClientsLock().acquire(PATIENCE);
        between.close();
        blocker.close();
        assertThat(resultOf(attempt).token(name)).isGreaterThan(between.token());
    }

    @Test
    void continuationsRunOnACallbackThread() throws Exception {
        Lease blocker = newClient().lock(last).acquire(PATIENCE);
        CompletableFuture<String> thread = newClient()
                .lockAll(name, last)
                .acquireAsync(PATIENCE)
                .thenApply(lease -> Thread.currentThread().getName());
        blocker.close();
        assertThat(resultOf(thread)).startsWith("latchkey-callback");
    }

    @Test
    void aRepeatedNameCountsOnceAndBadNamesAreRefused() throws Exception {
        Locks client = newClient();
        MultiLease one = client.lockAll(name, name).acquire(PATIENCE);
        assertThatIllegalArgumentException().isThrownBy(() -> one.token(last)).withMessageContaining(last);
        assertThatIllegalArgumentException().isThrownBy(() -> client.lockAll(List.of()));
        assertThatIllegalArgumentException().isThrownBy(() -> client.lockAll(name, ""));
        List<String> tooMany =
                IntStream.rangeClosed(0, 1000).mapToObj(i -> name + i).toList();
        assertThatIllegalArgumentException().isThrownBy(() -> client.lockAll(tooMany));
    }

    private void awaitFirstTaken() {
        eventually(() -> assertThat(keyExists()).isTrue());
    }

    private void assertBothComeFree(Lease blocker) throws InterruptedException {
        Locks other = newClient();
        other.lock(name).acquire(PATIENCE);
        blocker.close();
        assertThat(other.lock(last).tryAcquire(PATIENCE)).isPresent();
    }
}

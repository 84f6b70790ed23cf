package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Topology;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** One holder at a time, rising tokens, and nobody touching a lock that is not theirs. */
abstract class ExclusionContract extends LockFixture {
    ExclusionContract(Topology topology) {
        super(topology);
    }

    @Test
    void underContentionOneLeaseIsValidAtATimeAndTokensRise() throws Exception {
        List<DistributedLock> locks = List.of(newClientsLock(), newClientsLock(), newClientsLock());
        int threads = 12;
        int rounds = 150;
        AtomicInteger nextThread = new AtomicInteger();
        AtomicReference<Lease> latest = new AtomicReference<>();
        List<Long> tokens = Collections.synchronizedList(new ArrayList<>());

        Background.runOnThreads(threads, () -> {
            DistributedLock renewed = locks.get(nextThread.getAndIncrement() % locks.size());
            for (int round = 0; round < rounds; round++) {
                DistributedLock lock = round % 50 == 49 ? renewed.withFixedLease(PATIENCE) : renewed;
                try (Lease lease = lock.acquire(PATIENCE)) {
                    Lease previous = latest.getAndSet(lease);
                    assertThat(previous != null && previous.isValid())
                            .as("two valid leases")
                            .isFalse();
                    tokens.add(lease.token());
                }
            }
        });

        assertThat(tokens).hasSize(threads * rounds).isSorted().doesNotHaveDuplicates();
        assertThat(latest.get().token()).isLessThan(1L << 53);
    }

    @Test
    void tokensKeepRisingWhenRedisForgetsEverything() throws Exception {
        DistributedLock lock = newClientsLock();
        Lease before = lock.acquire(PATIENCE);
        before.close();
        primaries().forEach(server -> server.call("FLUSHALL"));
        assertThat(newClientsLock().acquire(PATIENCE).token()).isGreaterThan(before.token());
    }

    @Test
    void tokensKeepRisingWhenTheCounterIsAheadOfTheClock() throws Exception {
        DistributedLock lock = newClientsLock();
        Lease first = lock.acquire(PATIENCE);
        first.close();
        long ahead = first.token() + DAYS.toMicros(1);
        for (LocalRedis server : primaries()) {
            server.call("KEYS", "latchkey:*:token")
                    .lines()
                    .forEach(counter -> server.call("SET", counter, Long.toString(ahead)));
        }
        assertThat(lock.acquire(PATIENCE).token()).isGreaterThan(ahead);
    }

    @Test
    void waitersInOneClientAreServedInOrder() throws Exception {
        DistributedLock lock = newClientsLock();
        Lease held = lock.acquire(PATIENCE);
        // More than one run of hand-offs, so that the order also has to survive a trip through Redis.
        List<CompletableFuture<Lease>> waiters =
                Stream.generate(() -> lock.acquireAsync(PATIENCE)).limit(200).toList();
        held.close();
        for (CompletableFuture<Lease> waiter : waiters) {
            assertThat(lock.tryAcquire()).isEmpty();
            resultOf(waiter).close();
        }
    }

    @Test
    void aHolderThatLostItsKeyDoesNotFreeTheNextHolders() throws Exception {
        Lease old = newClientsLock().acquire(PATIENCE);
        deleteKey();
        newClientsLock().acquire(PATIENCE);
        assertThat(catchThrowable(old::close))
                .matches(thrown -> thrown == null || thrown instanceof LeaseLostException);
        assertThat(keyExists()).isTrue();
    }

    @Test
    void aHolderThatLostItsKeyDoesNotRenewTheNextHolders() throws Exception {
        DistributedLock next = newClientsLock();
        // Long enough that the next holder is in before the first renewal.
        Duration length = ofSeconds(9);
        Lease old = newClientsLock(DEFAULTS.withLease(length)).acquire(PATIENCE);
        deleteKey();
        next.acquire(PATIENCE);
        resultOf(lossOf(old));
        assertThat(keyTtl()).isGreaterThan(length);
    }

    @Test
    void forceUnlockRemovesTheHolderAndLetsTheNextWaiterIn() throws Exception {
        DistributedLock operator = newClientsLock();
        assertThat(operator.forceUnlock()).isFalse();
        Lease old = newClientsLock(DEFAULTS.withLease(SHORT_LEASE)).acquire(PATIENCE);
        CompletableFuture<Lease> waiter = newClientsLock().acquireAsync(PATIENCE);

        assertThat(operator.forceUnlock()).isTrue();
        assertThat(resultOf(waiter).token()).isGreaterThan(old.token());
        resultOf(lossOf(old));
    }

    @Test
    void forceUnlockInTheHoldersOwnClientEndsItsLease() throws Exception {
        DistributedLock lock = newClientsLock();
        Lease old = lock.acquire(PATIENCE);
        assertThat(lock.forceUnlock()).isTrue();
        lock.acquire(PATIENCE);
        assertThat(old.isValid()).isFalse();
    }
}

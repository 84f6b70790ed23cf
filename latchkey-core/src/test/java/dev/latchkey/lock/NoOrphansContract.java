package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.latchkey.testing.Background;
import dev.latchkey.testing.Failures;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Topology;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** However an attempt or a holder ends, the lock is never left held by nobody. */
abstract class NoOrphansContract extends LockFixture {
    NoOrphansContract(Topology topology) {
        super(topology);
    }

    private static final int RACES = 200;

    private final Random random = new Random(42);

    @Test
    void aThreadThatComesInterruptedTakesNothing() {
        DistributedLock lock = newClientsLock();
        List<Background.Job> waits = List.of(
                () -> lock.acquire(PATIENCE),
                () -> lock.tryAcquire(PATIENCE),
                lock::lockInterruptibly,
                () -> assertThat(lock.tryLock(1, SECONDS)).isFalse());
        for (Background.Job wait : waits) {
            Background<Void> attempt = Background.run(() -> {
                Thread.currentThread().interrupt();
                wait.run();
            });
            assertThat(attempt.failure()).isInstanceOf(InterruptedException.class);
        }
        awaitKeyGone();
    }

    @Test
    void anInterruptedWaiterTakesNothing() throws Exception {
        DistributedLock lock = newClientsLock();
        Lease held = newClientsLock().acquire(PATIENCE);
        Background<Lease> waiter = Background.call(() -> lock.acquire(PATIENCE));
        waiter.awaitBlocked().interrupt();
        assertThat(waiter.failure()).isInstanceOf(InterruptedException.class);
        held.close();
        assertThat(lock.tryAcquire(PATIENCE)).isPresent();
    }

    @Test
    void anInterruptThatRacesTheGrantLeavesTheLockKnowinglyHeldOrFree() throws Exception {
        DistributedLock lock = newClientsLock();
        for (int race = 0; race < RACES; race++) {
            Background<Boolean> attempt = Background.call(() -> {
                try (Lease lease = lock.acquire(PATIENCE)) {
                    return lease.isValid();
                } catch (InterruptedException e) {
                    return true;
                }
            });
            LockSupport.parkNanos(aMoment().toNanos());
            attempt.interrupt();
            assertThat(attempt.result()).isTrue();
        }
        assertAnotherClientGetsTheLock();
    }

    @Test
    void aCancelThatRacesTheGrantLeavesTheLockKnowinglyHeldOrFree() throws Exception {
        DistributedLock lock = newClientsLock();
        for (int race = 0; race < RACES; race++) {
            Lease held = lock.acquire(PATIENCE);
            CompletableFuture<Lease> attempt = lock.acquireAsync(PATIENCE);
            held.close();
            if (!attempt.cancel(false)) {
                resultOf(attempt).close();
            }
        }
        assertAnotherClientGetsTheLock();
    }

    @Test
    void aWaitThatRunsOutAsTheLockArrivesPassesItOn() throws Exception {
        List<DistributedLock> locks = List.of(newClientsLock(), newClientsLock());
        for (int race = 0; race < RACES; race++) {
            DistributedLock waiters = locks.get(race % 2);
            Lease held = locks.get(0).acquire(PATIENCE);
            CompletableFuture<Void> hasty = waiters.acquireAsync(aMoment()).thenAccept(Lease::close);
            CompletableFuture<Lease> patient = waiters.acquireAsync(PATIENCE);
            LockSupport.parkNanos(aMoment().toNanos());
            held.close();
            resultOf(patient).close();
            assertThat(catchThrowable(() -> resultOf(hasty)))
                    .matches(thrown -> thrown == null || thrown.getCause() instanceof LockTimeoutException);
        }
        assertAnotherClientGetsTheLock();
    }

    @Test
    void aThreadThatDiesLosesItsHoldAtTheNextRenewalWithAWarning() throws Exception {
        Duration lease = ofSeconds(6);
        DistributedLock next = newClientsLock();
        DistributedLock lock = newClientsLock(DEFAULTS.withLease(lease));
        Background.run(lock::lock).result();
        resultWithin(lease.dividedBy(3), next.acquireAsync(PATIENCE));
        eventually(() -> assertThat(logs.warningsAbout(name)).anyMatch(line -> line.contains("thread")));
    }

    @Test
    void closingTheClientEndsTheClosingThreadsLeasesAsLossesAndFreesThem() throws Exception {
        Locks client = newClient();
        Lease lease = client.lock(name).acquire(PATIENCE);
        CompletableFuture<String> loss = lossOf(lease);
        client.close();

        assertThat(lease.isValid()).isFalse();
        assertThat(keyExists()).isFalse();
        resultOf(loss);
        assertThatThrownBy(lease::close).isInstanceOf(LeaseLostException.class);
        assertThatNoException().isThrownBy(client::close);
    }

    @Test
    void closingTheClientFailsItsWaitersAndLaterCalls() throws Exception {
        Lease held = newClientsLock().acquire(PATIENCE);
        Locks client = newClient();
        DistributedLock lock = client.lock(name);
        CompletableFuture<Lease> future = lock.acquireAsync(PATIENCE);
        Background<Void> thread = Background.run(lock::lock).awaitBlocked();
        client.close();

        assertThat(Failures.of(future)).isInstanceOf(IllegalStateException.class);
        assertThat(thread.failure()).isInstanceOf(IllegalStateException.class);
        assertThatIllegalStateException().isThrownBy(lock::tryAcquire);
        assertThatIllegalStateException().isThrownBy(lock::isLocked);
        held.close();
        assertAnotherClientGetsTheLock();
    }

    @Test
    void closingTheClientInMidAcquireLeavesNothingHeld() {
        // Closing does not wait long for a quorum's minority, so a stall can leave keys there, and only there.
        List<Long> copiesByTry = new ArrayList<>();
        eventually(() -> {
            long copies = mostCopiesLeftByClosing(":" + copiesByTry.size() + ":");
            copiesByTry.add(copies);
            assertThat(copies).isZero();
        });
        assertThat(copiesByTry).allMatch(copies -> copies < topology.copiesOfALock());
    }

    private long mostCopiesLeftByClosing(String infix) {
        Locks client = newClient(DEFAULTS.withShutdownWait(PATIENCE));
        List<CompletableFuture<Lease>> attempts = IntStream.range(0, RACES)
                .mapToObj(i -> client.lock(name + infix + i).acquireAsync(PATIENCE))
                .toList();
        attempts.forEach(attempt -> {
            var unused = attempt.thenAccept(Lease::close);
        });
        client.close();
        eventually(() -> assertThat(attempts).allMatch(Future::isDone));
        Map<String, Long> copies = primaries().stream()
                .flatMap(server -> server.call("KEYS", key + infix + "*").lines())
                .collect(groupingBy(found -> found, counting()));
        return copies.values().stream().max(Long::compare).orElse(0L);
    }

    /** About one round trip. */
    private Duration aMoment() {
        return ofNanos(random.nextInt(1_000_000));
    }
}

package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.testing.Background;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Topology;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Taking and freeing a lock, with ordinary and odd arguments. */
abstract class AcquiringContract extends LockFixture {
    AcquiringContract(Topology topology) {
        super(topology);
    }

    @Test
    void aLockIsHeldFromAcquireUntilClose() throws Exception {
        DistributedLock lock = newClientsLock();
        DistributedLock other = newClientsLock();
        assertThat(other.isLocked()).isFalse();

        Lease lease = lock.acquire(PATIENCE);
        assertThat(lease.isValid()).isTrue();
        assertThat(other.isLocked()).isTrue();
        assertThat(other.tryAcquire()).isEmpty();

        lease.close();
        assertThat(lease.isValid()).isFalse();
        assertThat(other.isLocked()).isFalse();
        awaitEveryKeyGone();
        assertThat(other.tryAcquire()).isPresent();
    }

    @Test
    void aLeaseIsNotReentrantAndBelongsToNoThread() throws Exception {
        DistributedLock lock = newClientsLock();
        Lease lease = lock.acquire(PATIENCE);
        assertThat(lock.tryAcquire()).isEmpty();
        assertThat(lock.tryLock()).isFalse();
        assertThat(lock.isHeldByCurrentThread()).isFalse();

        Background.run(lease::close).result();
        assertThat(lock.tryAcquire()).isPresent();
    }

    @Test
    void aSecondCloseLeavesTheNextHolderAlone() throws Exception {
        DistributedLock lock = newClientsLock();
        Lease first = lock.acquire(PATIENCE);
        first.close();
        Lease second = lock.acquire(PATIENCE);
        first.close();
        assertThat(second.isValid()).isTrue();
        assertThat(keyExists()).isTrue();
    }

    @Test
    void aWaitThatRunsOutNamesTheLockAndItsHolder() throws Exception {
        DistributedLock local = newClientsLock();
        local.acquire(PATIENCE);
        Duration wait = ofMillis(300);
        for (DistributedLock lock : List.of(local, newClientsLock())) {
            assertTakesBetween(
                    wait,
                    wait,
                    () -> assertThatThrownBy(() -> lock.acquire(wait))
                            .isInstanceOf(LockTimeoutException.class)
                            .hasMessageContainingAll(name, THIS_PROCESS));

            assertThat(lock.tryAcquire(wait)).isEmpty();
        }
    }

    @Test
    void aLongWaitLogsWhoHoldsTheLock() throws Exception {
        Lease held = newClientsLock().acquire(PATIENCE);
        CompletableFuture<Lease> waiter =
                newClientsLock(DEFAULTS.withLease(SHORT_LEASE)).acquireAsync(PATIENCE);
        eventually(() -> assertThat(logs.warningsAbout(name)).anyMatch(line -> line.contains(THIS_PROCESS)));
        held.close();
        assertThat(resultOf(waiter).isValid()).isTrue();
    }

    @Test
    void aWaitOfNextToNothingStillMakesOneAttempt() throws Exception {
        DistributedLock lock = newClientsLock();
        DistributedLock other = newClientsLock();
        for (Duration wait : List.of(Duration.ZERO, ofNanos(1), ofMillis(-1), ofSeconds(Long.MIN_VALUE))) {
            try (Lease lease = lock.acquire(wait)) {
                assertThat(other.tryAcquire(wait)).as("waiting %s", wait).isEmpty();
            }
            awaitEveryKeyGone();
        }
    }

    @Test
    void anEnormousWaitDoesNotOverflow() throws Exception {
        DistributedLock lock = newClientsLock();
        Lease held = newClientsLock().acquire(PATIENCE);
        Background<Void> byDuration = Background.run(
                () -> lock.acquire(ChronoUnit.FOREVER.getDuration()).close());
        Background<Void> byUnit = Background.run(() -> {
            assertThat(lock.tryLock(Long.MAX_VALUE, DAYS)).isTrue();
            lock.unlock();
        });
        throughout(
                ofMillis(500),
                () -> assertThat(byDuration.isDone() || byUnit.isDone()).isFalse());
        held.close();
        byDuration.result();
        byUnit.result();
    }

    @Test
    void aFixedLeaseOutsideItsRangeIsRefusedAndWritesNothing() {
        DistributedLock lock = newClientsLock();
        for (Duration lease : List.of(
                Duration.ZERO,
                ofMillis(-2),
                ofNanos(999_999),
                ofMillis(9),
                ofDays(31),
                ChronoUnit.FOREVER.getDuration())) {
            assertThatIllegalArgumentException().isThrownBy(() -> lock.withFixedLease(lease));
        }
        for (long days : new long[] {0, -2, 31, Long.MAX_VALUE, Long.MIN_VALUE}) {
            assertThatIllegalArgumentException().isThrownBy(() -> lock.lock(days, DAYS));
            assertThatIllegalArgumentException().isThrownBy(() -> lock.tryLock(0, days, DAYS));
        }
        assertThat(keyExists()).isFalse();
    }

    @Test
    void theLongestLeaseBecomesTheKeysTtl() throws Exception {
        Lease lease = newClientsLock(DEFAULTS.withLease(ofDays(30))).acquire(PATIENCE);
        assertThat(lease.isValid()).isTrue();
        assertThat(keyTtl()).isBetween(ofDays(29), ofDays(30));
    }

    @Test
    void anyTextIsANameAndNoTwoNamesCollide() throws Exception {
        List<String> names = List.of(
                "a",
                "A",
                " a ",
                " ",
                "{",
                "}",
                "{}",
                "{a}",
                "}{",
                "{}{a}",
                "a{b}{c}",
                "库存:四十二",
                "🔑",
                "🔒",
                "?",
                "*",
                "a\r\nb",
                "\0",
                "%s",
                "\"'\\",
                "claim",
                "release",
                "x".repeat(1024),
                "库".repeat(1024));
        Locks client = newClient();
        Locks other = newClient();
        List<Lease> leases = names.stream()
                .map(each -> client.lock(each).tryAcquire().orElseThrow())
                .toList();
        assertThat(names)
                .allSatisfy(each -> assertThat(other.lock(each).tryAcquire()).isEmpty());

        List<CompletableFuture<Lease>> waiters = names.stream()
                .map(each -> other.lock(each).acquireAsync(PATIENCE))
                .toList();
        leases.forEach(Lease::close);
        for (CompletableFuture<Lease> waiter : waiters) {
            assertThat(resultOf(waiter).isValid()).isTrue();
        }
    }

    @Test
    void anEmptyOverlongOrBrokenNameIsRefused() {
        Locks client = newClient();
        for (String bad : List.of("", "x".repeat(1025), "half of a pair \ud83d")) {
            assertThatIllegalArgumentException().isThrownBy(() -> client.lock(bad));
        }
    }
}

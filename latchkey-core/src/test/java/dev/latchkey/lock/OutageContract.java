package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.RedisUnavailableException;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.Failures;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Topology;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** What callers see while Redis answers nothing. */
abstract class OutageContract extends LockFixture {
    OutageContract(Topology topology) {
        super(topology);
    }

    @Test
    void everyCallFailsWithinTheTimeoutAndWorksAgainAfterwards() throws Exception {
        Locks client = newClient(IMPATIENT);
        DistributedLock lock = client.lock(name);
        List<Background.Job> calls = List.of(
                lock::tryAcquire,
                () -> lock.acquire(PATIENCE),
                () -> client.lock("a").tryAcquire(ofMillis(100)),
                () -> assertThat(client.lock("b").tryLock()).isTrue(),
                client.lock("c")::lock,
                lock::isLocked,
                client.lock("d")::forceUnlock);
        try (AutoCloseable outage = outage()) {
            Duration taken = runningTimeOf(() -> assertThat(
                            calls.stream().map(Background::run).toList())
                    .allSatisfy(call -> assertThat(call.failure()).isInstanceOf(RedisUnavailableException.class)));
            assertThat(taken).isLessThan(SHORT_TIMEOUT.plus(SLACK));
        }
        for (String each : List.of(name, "a", "b", "c")) {
            assertThat(client.lock(each).tryAcquire(PATIENCE)).as(each).isPresent();
        }
    }

    @Test
    void aWaiterIsToldOfTheOutageAndNotThatTheLockIsHeld() throws Exception {
        newClientsLock().acquire(PATIENCE);
        CompletableFuture<Lease> waiter = newClientsLock(IMPATIENT).acquireAsync(ofSeconds(10));
        try (AutoCloseable outage = outage()) {
            assertThat(Failures.of(waiter)).isInstanceOf(RedisUnavailableException.class);
        }
    }

    @Test
    void aLeaseRunsOutWithoutTheNetworkAndStaysInvalid() throws Exception {
        Lease lease = newClientsLock(DEFAULTS.withLease(SHORT_LEASE)).acquire(PATIENCE);
        try (AutoCloseable outage = outage()) {
            Thread.sleep(SHORT_LEASE.toMillis());
            assertThat(lease.isValid()).isFalse();
            resultOf(lossOf(lease));
        }
        assertAnotherClientGetsTheLock();
        assertThat(lease.isValid()).isFalse();
    }

    @Test
    void aLeaseSurvivesAnOutageShorterThanItsRemainingTime() throws Exception {
        Duration length = ofSeconds(6);
        Lease lease = newClientsLock(IMPATIENT.withLease(length)).acquire(PATIENCE);
        try (AutoCloseable outage = outage()) {
            assertStaysValid(lease, ofSeconds(4));
        }
        assertStaysValid(lease, ofSeconds(3));
    }

    @Test
    void aValidLeaseClosesWithoutAnExceptionAndIsFreedLater() throws Exception {
        Lease lease = newClientsLock(IMPATIENT).acquire(PATIENCE);
        CompletableFuture<String> loss = lossOf(lease);
        try (AutoCloseable outage = outage()) {
            assertThat(runningTimeOf(lease::close)).isLessThan(SHORT_TIMEOUT.plus(SLACK));
        }
        awaitKeyGone();
        assertThat(loss).isNotDone();
    }

    @Test
    void theClientClosesInBoundedTime() throws Exception {
        Locks client = newClient(IMPATIENT);
        Lease lease = client.lock(name).acquire(PATIENCE);
        try (AutoCloseable outage = outage()) {
            assertThat(runningTimeOf(client::close))
                    .isLessThan(SHORT_TIMEOUT.multipliedBy(2).plus(SLACK));
        }
        assertThat(lease.isValid()).isFalse();
    }
}

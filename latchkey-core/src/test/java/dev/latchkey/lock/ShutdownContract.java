package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.testing.Background;
import dev.latchkey.testing.Failures;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Settings;
import dev.latchkey.testing.Topology;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** What closing a client does to the leases that are still open. */
abstract class ShutdownContract extends LockFixture {
    /** A wait that no test outlasts, so that a close which returns had nothing left to wait for. */
    static final Settings LINGERING = DEFAULTS.withShutdownWait(PATIENCE.multipliedBy(2));

    private final List<String> pair = List.of(name + ":a", name + ":b");

    ShutdownContract(Topology topology) {
        super(topology);
    }

    @Test
    void closeRefusesAcquisitionsAndRenewsOpenLeasesUntilTheLastIsClosed() throws Exception {
        Locks client = newClient(LINGERING.withLease(SHORT_LEASE));
        Locks rival = newClient();
        Lease lease = client.lock(name).acquire(PATIENCE);
        MultiLease both = client.lockAll(pair).acquire(PATIENCE);
        DistributedLock reentrant = client.lock(name + ":thread");
        assertThat(reentrant.tryLock()).isTrue();
        CompletableFuture<Lease> waiter = client.lock(name).acquireAsync(PATIENCE);

        Background<Void> closing = startClosing(client);
        assertThat(Failures.of(waiter)).isInstanceOf(IllegalStateException.class);
        assertThatIllegalStateException().isThrownBy(client.lockAll("x", "y")::tryAcquire);
        assertStaysValid(lease, SHORT_LEASE.plusMillis(500));
        assertThat(both.isValid()).isTrue();
        assertThat(rival.lock(name).tryAcquire()).isEmpty();

        lease.close();
        rival.lock(name).acquire(PATIENCE);
        reentrant.unlock();
        throughout(ofMillis(200), () -> assertThat(closing.isDone()).isFalse());
        both.close();
        closing.result();
        assertThat(logs.warningsAbout(name)).isEmpty();
    }

    @Test
    void whatTheClosingThreadTookIsFreedAtOnce() throws Exception {
        Locks client = newClient(LINGERING);
        Lease others = client.lock(name + ":other").acquire(PATIENCE);
        CompletableFuture<MultiLease> taken = new CompletableFuture<>();
        Background<Void> closing = Background.run(() -> {
            client.lock(name).acquire(PATIENCE);
            client.lock(name + ":thread").lock();
            taken.complete(client.lockAll(pair).acquire(PATIENCE));
            client.close();
        });
        MultiLease both = resultOf(taken);

        newClient().lockAll(name, name + ":thread", pair.get(0), pair.get(1)).acquire(PATIENCE);
        assertThat(both.isValid()).isFalse();
        assertThat(closing.isDone()).isFalse();
        others.close();
        closing.result();
    }

    @Test
    void aLockWhoseThreadHasDiedIsNotWaitedFor() throws Exception {
        Locks client = newClient(LINGERING);
        Thread holder = new Thread(client.lock(name)::lock);
        holder.start();
        holder.join();
        assertThat(runningTimeOf(client::close)).isLessThan(DEFAULTS.timeout());
        assertAnotherClientGetsTheLock();
    }

    /** Any thread may be working under a lease that came from a future, whichever thread asked for it. */
    @Test
    void aLeaseThatOutlastsTheWaitIsReportedLostAndLeftToExpire() throws Exception {
        Duration wait = ofMillis(500);
        Locks client = newClient(DEFAULTS.withShutdownWait(wait));
        Lease lease = Background.call(() -> client.lock(name).acquire(PATIENCE)).result();
        Lease fromFuture = resultOf(client.lock(name + ":async").acquireAsync(PATIENCE));
        MultiLease both = resultOf(client.lockAll(pair).acquireAsync(PATIENCE));
        CompletableFuture<String> loss = lossOf(lease);
        CompletableFuture<Boolean> lossOfBoth = new CompletableFuture<>();
        both.onLost(() -> lossOfBoth.complete(true));

        assertTakesBetween(wait.minusMillis(10), wait, client::close);

        resultOf(loss);
        resultOf(lossOfBoth);
        assertThat(List.of(lease.isValid(), fromFuture.isValid(), both.isValid()))
                .containsOnly(false);
        assertThatThrownBy(lease::close).isInstanceOf(LeaseLostException.class).hasMessageContaining("shutdownWait");
        assertThatThrownBy(both::close).isInstanceOf(LeaseLostException.class);
        Locks rival = newClient();
        assertThat(List.of(name, name + ":async", pair.get(0), pair.get(1)))
                .allSatisfy(held -> assertThat(rival.lock(held).tryAcquire()).isEmpty());
        assertThat(keyTtl()).isBetween(ofMillis(1), DEFAULTS.lease());
    }

    @Test
    void anInterruptDoesNotEndTheWaitAndStaysSet() throws Exception {
        Locks client = newClient(LINGERING);
        Lease lease = client.lock(name).acquire(PATIENCE);
        Background<Boolean> closing = Background.call(() -> {
            client.close();
            return Thread.interrupted();
        });
        closing.awaitBlocked().interrupt();
        assertStaysValid(lease, ofMillis(200));
        lease.close();
        assertThat(closing.result()).isTrue();
        assertAnotherClientGetsTheLock();
    }

    @Test
    void awaitLeasesWaitsForOtherThreadsLeasesAndChangesNothing() throws Exception {
        Locks client = newClient();
        Lease own = client.lock(name + ":own").acquire(PATIENCE);
        assertThat(client.awaitLeases(Duration.ZERO)).isTrue();
        Lease others = resultOf(client.lock(name).acquireAsync(PATIENCE));
        assertThat(client.awaitLeases(ofMillis(50))).isFalse();
        assertThat(List.of(own, others)).allMatch(Lease::isValid);

        own.close();
        Background<Boolean> waiting = Background.call(() -> client.awaitLeases(PATIENCE.multipliedBy(2)))
                .awaitBlocked();
        Lease later = client.lock(name + ":later").acquire(PATIENCE);
        others.close();
        assertThat(waiting.result()).isTrue();
        assertThat(later.isValid()).isTrue();
    }

    /** Closes the client on another thread, and returns once it refuses acquisitions. */
    static Background<Void> startClosing(Locks client) {
        Background<Void> closing = Background.run(client::close).awaitBlocked();
        eventually(() -> assertThatIllegalStateException().isThrownBy(client.lock("refused")::tryAcquire));
        return closing;
    }
}

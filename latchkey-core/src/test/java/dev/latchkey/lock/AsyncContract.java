package dev.latchkey.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.testing.Failures;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Topology;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Waiting with a future. */
abstract class AsyncContract extends LockFixture {
    AsyncContract(Topology topology) {
        super(topology);
    }

    @Test
    void continuationsRunOnACallbackThreadAndMayCallTheClient() throws Exception {
        DistributedLock lock = newClientsLock();
        Lease held = newClientsLock().acquire(PATIENCE);
        List<CompletableFuture<String>> threads = Stream.generate(() -> lock.acquireAsync(PATIENCE)
                        .thenApply(lease -> {
                            assertThat(lock.isLocked()).isTrue();
                            lease.close();
                            return Thread.currentThread().getName();
                        }))
                .limit(5)
                .toList();
        held.close();
        for (CompletableFuture<String> thread : threads) {
            assertThat(resultOf(thread)).startsWith("latchkey-callback");
        }
    }

    @Test
    void aWaitThatRunsOutFailsTheFutureOnACallbackThread() throws Exception {
        newClientsLock().acquire(PATIENCE);
        CompletableFuture<Lease> waiter = newClientsLock().acquireAsync(SHORT_TIMEOUT);
        CompletableFuture<String> thread =
                waiter.handle((lease, failure) -> Thread.currentThread().getName());
        assertThat(resultOf(thread)).startsWith("latchkey-callback");
        assertThat(Failures.of(waiter)).isInstanceOf(LockTimeoutException.class).hasMessageContaining(name);
    }

    @Test
    void cancellingOrTimingOutTheFutureWithdrawsTheWait() throws Exception {
        DistributedLock lock = newClientsLock();
        Lease held = newClientsLock().acquire(PATIENCE);
        CompletableFuture<Lease> cancelled = lock.acquireAsync(PATIENCE);
        CompletableFuture<Lease> timedOut = lock.acquireAsync(PATIENCE).orTimeout(100, MILLISECONDS);
        CompletableFuture<Lease> patient = lock.acquireAsync(PATIENCE);
        assertThat(cancelled.cancel(false)).isTrue();
        assertThat(Failures.of(timedOut)).isInstanceOf(TimeoutException.class);

        held.close();
        assertThat(resultOf(patient).isValid()).isTrue();
    }
}

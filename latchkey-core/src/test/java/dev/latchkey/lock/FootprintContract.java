package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.testing.Background;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Topology;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** What locks leave in Redis and on the heap. */
abstract class FootprintContract extends LockFixture {
    FootprintContract(Topology topology) {
        super(topology);
    }

    @Test
    void everyKeyOfAContendedLockExpires() throws Exception {
        Lease held = newClientsLock().acquire(PATIENCE);
        CompletableFuture<Lease> waiter = newClientsLock().acquireAsync(PATIENCE);
        throughout(
                ofSeconds(1), () -> assertThat(onKeys("PTTL", "*")).isNotEmpty().doesNotContain("-1"));
        held.close();
        resultOf(waiter).close();
        eventually(() -> assertThat(onKeys("EXISTS", "*" + name + "*")).isEmpty());
        assertThat(onKeys("PTTL", "*")).doesNotContain("-1");
    }

    @Test
    void theClientForgetsANameHoweverItsUseEnded() throws Exception {
        Locks client = newClient(DEFAULTS.withLease(SHORT_LEASE));
        Locks rival = newClient();
        Map<String, Use> uses = Map.of(
                "closed", lock -> lock.acquire(PATIENCE).close(),
                "unlocked",
                        lock -> {
                            assertThat(lock.tryLock()).isTrue();
                            lock.unlock();
                        },
                "expired and never closed",
                        lock -> lock.withFixedLease(ofSeconds(1)).acquire(PATIENCE),
                "thread died", lock -> Background.run(lock::lock).result(),
                "held: refused", lock -> assertThat(lock.tryAcquire()).isEmpty(),
                "held: timed out",
                        lock -> assertThat(lock.tryAcquire(ofMillis(50))).isEmpty(),
                "held: cancelled", lock -> lock.acquireAsync(ofDays(1)).cancel(false));
        List<WeakReference<String>> names = new ArrayList<>();
        for (Map.Entry<String, Use> use : uses.entrySet()) {
            if (use.getKey().startsWith("held")) {
                rival.lock(name + use.getKey()).acquire(PATIENCE);
            }
            names.add(useOnce(client, name + use.getKey(), use.getValue()));
        }
        logs.close();
        eventually(() -> {
            Thread.sleep(1000);
            System.gc();
            assertThat(names).extracting(WeakReference::get).containsOnlyNulls();
        });
    }

    private static WeakReference<String> useOnce(Locks client, String lockName, Use use) throws Exception {
        use.accept(client.lock(lockName));
        return new WeakReference<>(lockName);
    }

    private interface Use {
        void accept(DistributedLock lock) throws Exception;
    }
}

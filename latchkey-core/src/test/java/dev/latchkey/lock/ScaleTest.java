package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.OverloadedException;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.SingleServerFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Nothing grows with the number of names, leases or waiters. */
@Isolated("counts the threads of the whole JVM, and keeps its processors busy")
class ScaleTest extends SingleServerFixture {
    private static final int SLOTS = 16_384;

    @Test
    void moreNamesThanSlotsLeaveOnlyTheSlotsCountersWhichExpire() throws Exception {
        assertOnlyCountersAreLeftBy(20_000);
    }

    @Test
    @Tag("full")
    void aHundredThousandNamesLeaveNoMore() throws Exception {
        assertOnlyCountersAreLeftBy(100_000);
    }

    private void assertOnlyCountersAreLeftBy(int count) throws Exception {
        Locks client = newClient();
        AtomicInteger names = new AtomicInteger();
        Background.runOnThreads(50, () -> {
            for (int i = 0; i < count / 50; i++) {
                client.lock("order:" + names.incrementAndGet())
                        .acquire(PATIENCE)
                        .close();
            }
        });

        String keyspace = redis.call("INFO", "keyspace");
        List<String> left = redis.call("KEYS", "*").lines().toList();
        assertThat(left)
                .hasSizeBetween(2, SLOTS + 1)
                .allMatch(each -> each.endsWith(":token") || each.endsWith(":server"));
        assertThat(keyspace).contains("keys=%d,expires=%d,".formatted(left.size(), left.size()));
    }

    @Test
    void threadsAndConnectionsDoNotGrowWithLeasesOrWaiters() throws Exception {
        Set<Thread> before = libraryThreads();
        Locks holders = newClient();
        Locks waiters = newClient();
        List<Lease> leases = new ArrayList<>();
        List<CompletableFuture<Lease>> waits = new ArrayList<>();
        for (int i = 0; i < 500; i++) {
            leases.add(holders.lock("name:" + i).acquire(PATIENCE));
            for (int j = 0; j < 10; j++) {
                waits.add(waiters.lock("name:" + i).acquireAsync(PATIENCE));
            }
        }

        assertThat(libraryThreads()).hasSizeLessThan(before.size() + 30);
        assertThat(otherConnections()).isLessThanOrEqualTo(2 * 4);
        assertThat(leases).allMatch(Lease::isValid);
        assertThat(waits).noneMatch(Future::isDone);
    }

    @Test
    void waitersBeyondTheLimitAreRefusedUntilOneLeaves() throws Exception {
        DistributedLock lock = newClientsLock();
        lock.acquire(PATIENCE);
        List<CompletableFuture<Lease>> waiters = Stream.generate(() -> lock.acquireAsync(ofDays(1)))
                .limit(100_000)
                .toList();
        assertThatThrownBy(lock::tryAcquire).isInstanceOf(OverloadedException.class);
        waiters.get(0).cancel(false);
        assertThat(lock.tryAcquire()).isEmpty();
    }

    @Test
    void continuationsThatCloseTheirLeasesDoNotEachTakeAThread() throws Exception {
        int leases = 600;
        int mostThreads = 256;
        Locks client = connect(network.url(), DEFAULTS.withTimeout(Duration.ofMinutes(2)));
        CompletableFuture<Boolean> gate = new CompletableFuture<>();
        AtomicInteger closed = new AtomicInteger();
        network.silence();
        CompletableFuture<?>[] all = IntStream.range(0, leases)
                .mapToObj(i -> client.lock(name + i).acquireAsync(PATIENCE).thenAccept(lease -> {
                    gate.join();
                    lease.close();
                    closed.incrementAndGet();
                }))
                .toArray(CompletableFuture<?>[]::new);
        network.heal();
        // This answer comes after all the grants, so their continuations are queued.
        client.lock(name).acquire(PATIENCE).close();

        network.silence();
        gate.complete(true);
        try {
            eventually(() -> assertThat(closed).hasValueGreaterThanOrEqualTo(leases - mostThreads));
        } finally {
            network.heal();
        }
        resultOf(CompletableFuture.allOf(all));
        eventually(() -> assertThat(redis.call("KEYS", "lock:*")).isEmpty());
    }

    @Test
    void dueLeasesAreRenewedInFewCalls() throws Exception {
        Locks client = newClient(DEFAULTS.withLease(ofSeconds(3)));
        int leases = 1_000;
        for (int i = 0; i < leases; i++) {
            client.lock("name:" + i).acquire(PATIENCE);
        }
        redis.call("CONFIG", "RESETSTAT");
        eventually(() -> assertThat(callsOf("pexpire")).isGreaterThanOrEqualTo(leases));
        assertThat(callsOf("evalsha")).isLessThan(leases / 10);
    }

    @Test
    void closingOrFailingToConnectLeavesNoThreadOrConnection() throws Exception {
        Set<Thread> before = libraryThreads();
        Locks client = newClient();
        resultOf(client.lock(name).acquireAsync(PATIENCE));
        assertThat(libraryThreads()).anyMatch(thread -> !before.contains(thread));
        client.close();
        assertThatThrownBy(() -> Latchkey.connect(redis.url() + "/99")).isInstanceOf(LatchkeyException.class);

        eventually(() -> {
            assertThat(before).containsAll(libraryThreads());
            assertThat(otherConnections()).isZero();
        });
    }

    private long callsOf(String command) {
        return Pattern.compile("cmdstat_" + command + ":calls=(\\d+)")
                .matcher(redis.call("INFO", "commandstats"))
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
    }

    private static Set<Thread> libraryThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().matches("(latchkey|lettuce)-.*"))
                .collect(Collectors.toSet());
    }
}

package dev.latchkey;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.LockListener;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.StockListener;
import dev.latchkey.testing.Settings;
import dev.latchkey.testing.SingleServerFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** The listeners and the health check. Every listener here throws, which must change nothing. */
@Execution(CONCURRENT)
class MonitoringTest extends SingleServerFixture {
    private final Ear ear = new Ear();

    @Test
    void waitsAndHoldsAreHeardOnceOnTheCallersOrACallbackThread() throws Exception {
        Latchkey client = listenedTo(DEFAULTS);
        DistributedLock lock = client.lock("a");
        Lease lease = lock.acquire(PATIENCE);
        assertThat(lock.tryAcquire(ofMillis(20))).isEmpty();
        lease.close();
        lease.close();
        resultOf(client.lockAll("a", "b").acquireAsync(PATIENCE)).close();
        client.close();
        assertThatThrownBy(lock::tryAcquire).isInstanceOf(IllegalStateException.class);

        assertThat(ear.heard)
                .containsExactly(
                        "a ACQUIRED on caller",
                        "a TIMED_OUT on caller",
                        "a closed on caller",
                        "a ACQUIRED on callback",
                        "b ACQUIRED on callback",
                        "a closed on caller",
                        "b closed on caller",
                        "a FAILED on caller");
    }

    @Test
    void aWaitThatAClosedClientRefusesIsNoLongerThanItsCall() {
        Latchkey client = listenedTo(DEFAULTS);
        client.close();
        long startNanos = System.nanoTime();
        assertThatThrownBy(client.lock("a")::tryAcquire).isInstanceOf(IllegalStateException.class);
        assertThat(ear.lastWait).isBetween(Duration.ZERO, Duration.ofNanos(System.nanoTime() - startNanos));
    }

    @Test
    void theOrdersOfABatchShareOneCallAndOneThatItWaitsForLeavesAllTheSame() {
        Latchkey client = listenedTo(DEFAULTS);
        Sale sale = client.createSale("drop", SaleRules.none());

        // A stall may outlast a batch, so this tries until one is whole.
        eventually(() -> {
            List<CompletableFuture<Outcome>> calls = new ArrayList<>();
            client.batch(() -> List.of("a", "b", "c").forEach(id -> calls.add(sale.cancelAsync(id))));
            calls.forEach(CompletableFuture::join);
            assertThat(ear.heard).contains("drop sent 3 on callback");
        });
        client.batch(() -> {
            assertThat(sale.cancelAsync("d")).succeedsWithin(PATIENCE);
            assertThat(sale.cancelAsync("e")).succeedsWithin(PATIENCE);
        });
    }

    @Test
    void failedRenewalsAndTheLossAreHeardOnACallbackThread() throws Exception {
        listenedTo(DEFAULTS.withLease(SHORT_LEASE.multipliedBy(2))).lock("a").acquire(PATIENCE);
        try (AutoCloseable outage = outage()) {
            eventually(() -> assertThat(ear.heard)
                    .containsOnly("a ACQUIRED on caller", "a not renewed on callback", "a lost on callback"));
        }
    }

    @Test
    void orderCallsAndTheirBatchesAreHeard() throws Exception {
        Latchkey client = listenedTo(DEFAULTS);
        Sale sale = client.createSale("s", SaleRules.none());
        sale.load(Map.of("pen", 1L));
        Outcome first = sale.buy(Order.of("1", "ann", "pen", 1));
        Outcome second = resultOf(sale.buyAsync(Order.of("2", "bob", "pen", 1)));
        assertThatThrownBy(() -> client.sale("none").buy(Order.of("3", "ann", "pen", 1)))
                .isInstanceOf(NoSuchSaleException.class);

        eventually(() -> assertThat(ear.heard)
                .containsExactlyInAnyOrder(
                        "s buy " + first + " on caller",
                        "s buy " + second + " on callback",
                        "none buy failed on caller",
                        "s sent 1 on callback",
                        "s sent 1 on callback",
                        "none sent 1 on callback"));
    }

    @Test
    void pingFailsWhileRedisIsSilentAndWritesNothing() throws Exception {
        Latchkey client = connect(redis.url(), IMPATIENT);
        client.ping();
        try (AutoCloseable outage = outage()) {
            assertThatThrownBy(client::ping).isInstanceOf(RedisUnavailableException.class);
        }
        eventually(() -> assertThatNoException().isThrownBy(client::ping));
        assertThat(redis.call("KEYS", "*").lines())
                .as("the marker of the grace period")
                .singleElement()
                .asString()
                .endsWith(":server");
    }

    @Test
    void pingFailsWhileTheReplicasAskedForAreMissing() {
        Latchkey client =
                closeLater(IMPATIENT.connect(Latchkey.builder(redis.url()).replicas(1)));
        assertUnavailable(client::ping, "replica");
    }

    private Latchkey listenedTo(Settings settings) {
        ear.caller = Thread.currentThread();
        return closeLater(
                settings.connect(Latchkey.builder(redis.url()).lockListener(ear).stockListener(ear)));
    }

    private static final class Ear implements LockListener, StockListener {
        final List<String> heard = new CopyOnWriteArrayList<>();
        volatile Thread caller;
        volatile Duration lastWait;

        private void hear(String news) {
            Thread thread = Thread.currentThread();
            String where = thread.getName().replaceFirst("latchkey-(callback)-\\d+", "$1");
            heard.add(news + " on " + (thread.equals(caller) ? "caller" : where));
            throw new NoClassDefFoundError("a broken metrics library");
        }

        @Override
        public void waitEnded(String name, Duration waited, WaitResult result) {
            lastWait = waited;
            hear(name + " " + result);
        }

        @Override
        public void holdEnded(String name, Duration held) {
            hear(name + " closed");
        }

        @Override
        public void leaseLost(String name) {
            hear(name + " lost");
        }

        @Override
        public void renewalFailed(String name) {
            hear(name + " not renewed");
        }

        @Override
        public void answered(String sale, String call, Outcome outcome) {
            hear(sale + " " + call + " " + outcome);
        }

        @Override
        public void failed(String sale, String call, RuntimeException exception) {
            hear(sale + " " + call + " failed");
        }

        @Override
        public void batchSent(String sale, int calls) {
            hear(sale + " sent " + calls);
        }
    }
}

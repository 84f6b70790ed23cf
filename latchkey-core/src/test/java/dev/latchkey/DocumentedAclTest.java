package dev.latchkey;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.DistributedReadWriteLock;
import dev.latchkey.lock.HeldLock;
import dev.latchkey.lock.Lease;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.Subscription;
import dev.latchkey.testing.DocumentedAcl;
import dev.latchkey.testing.Kind;
import dev.latchkey.testing.Leases;
import dev.latchkey.testing.LockFixture;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class DocumentedAclTest {
    @Test
    void theManualsAclUserCanLockShareFenceAndSell() throws Exception {
        try (LocalRedis redis = LocalRedis.builder()
                        .config("user", DocumentedAcl.user())
                        .start();
                Latchkey first = Latchkey.connect(DocumentedAcl.signedIn(redis.url()));
                Latchkey second = Latchkey.connect(DocumentedAcl.signedIn(redis.url()))) {
            lockAndFence(first, second);
            share(first, second);
            sell(first);
            assertThat(redis.call("ACL", "LOG")).doesNotContain("lua").doesNotContain("channel");
        }
    }

    @Test
    void theManualsAclUserMissesNoProtection() throws Exception {
        try (LocalRedis redis = LocalRedis.builder()
                        .config("user", DocumentedAcl.user())
                        .config("maxmemory", "100mb")
                        .config("maxmemory-policy", "volatile-lru")
                        .config("repl-diskless-sync-delay", "0")
                        .start();
                Latchkey client = Latchkey.connect(DocumentedAcl.signedIn(redis.url()));
                LocalRedis replica = LocalRedis.start();
                Lease lease = client.lock("product").acquire(LockFixture.PATIENCE);
                Lease reader = client.readWriteLock("prices").readLock().acquire(LockFixture.PATIENCE);
                Lease permit = client.semaphore("exports", 1).acquire(LockFixture.PATIENCE)) {
            redis.restartEmpty();
            LockFixture.eventually(() -> assertThat(redis.call("KEYS", "*"))
                    .contains("lock:product", "lock:prices", "lock:exports", ":held", ":server"));
            replica.call("REPLICAOF", "127.0.0.1", Integer.toString(redis.port()));
            LockFixture.eventually(() -> {
                client.fencedValue("stock").set(lease, "1");
                assertThat(redis.info("commandstats")).containsKey("cmdstat_wait");
            });
            assertThat(client.protection().missing()).isEmpty();
            // Lettuce tells its version with CLIENT, which Redis 6.2 counts as dangerous.
            assertThat(redis.call("ACL", "LOG")).doesNotContainPattern("\nobject\n(?!client\n)");
        }
    }

    private static void lockAndFence(Latchkey first, Latchkey second) throws Exception {
        DistributedLock lock = first.lock("product");
        try (Lease lease = lock.acquire(LockFixture.PATIENCE)) {
            first.fencedValue("stock").set(lease, "1");
            assertThat(second.lock("product").tryAcquire(Duration.ofMillis(50))).isEmpty();
        }
        assertThat(second.fencedValue("stock").get(second.lock("product").acquire(LockFixture.PATIENCE)))
                .contains("1");
        assertThat(lock.forceUnlock()).isTrue();
    }

    private static void share(Latchkey first, Latchkey second) throws Exception {
        for (Kind kind : List.of(Kind.READER, Kind.PERMIT)) {
            Leases rival = kind.rival().of(second, "shared");
            kind.of(first, "shared").acquire(LockFixture.PATIENCE);
            assertThat(rival.acquireAsync(Duration.ofMillis(50))).failsWithin(LockFixture.PATIENCE);
            assertThat(second.heldLocks(10)).singleElement().matches(HeldLock::forceUnlock);
            rival.acquire(LockFixture.PATIENCE).close();
        }
        assertThat(first.semaphore("shared", 1).availablePermits()).isOne();
        DistributedReadWriteLock lock = first.readWriteLock("shared");
        lock.downgrade(lock.writeLock().acquire(LockFixture.PATIENCE)).close();
    }

    private static void sell(Latchkey latchkey) throws Exception {
        Sale sale = latchkey.createSale("drop", SaleRules.none());
        sale.load(Map.of("BOOT", 1L));
        assertThat(sale.buy(Order.of("order", "buyer", "BOOT", 1)).accepted()).isTrue();
        assertThat(sale.reconcile().consistent()).isTrue();
        assertThat(List.of(sale.soldOutCount(), sale.tally().accepted())).containsOnly(1L);
        assertThat(sale.history("order")).isPresent();
        sale.end();
        CompletableFuture<SaleEvent> delivered = new CompletableFuture<>();
        try (Subscription consumer = sale.consume("group", delivered::complete)) {
            assertThat(delivered.get(30, TimeUnit.SECONDS)).isInstanceOf(SaleEvent.Created.class);
        }
        sale.removeGroup("group");
        sale.purge();
        assertThat(latchkey.sales()).isEmpty();
    }
}

package dev.latchkey;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Lease;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.Subscription;
import dev.latchkey.testing.LockFixture;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class DocumentedAclTest {
    @Test
    void theManualsAclUserCanLockFenceAndSell() throws Exception {
        String command = Files.readAllLines(Path.of("../docs/lock.md")).stream()
                .filter(line -> line.startsWith("ACL SETUSER"))
                .findFirst()
                .orElseThrow();
        try (LocalRedis redis = LocalRedis.start()) {
            redis.call((command + " ~stock").split(" ", -1));
            String url = "redis://shop:password@127.0.0.1:" + redis.port();
            try (Latchkey first = Latchkey.connect(url);
                    Latchkey second = Latchkey.connect(url)) {
                lockAndFence(first, second);
                sell(first);
            }
            assertThat(redis.call("ACL", "LOG")).doesNotContain("lua").doesNotContain("channel");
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

    private static void sell(Latchkey latchkey) throws Exception {
        Sale sale = latchkey.createSale("drop", SaleRules.none());
        sale.load(Map.of("BOOT", 1L));
        assertThat(sale.buy(Order.of("order", "buyer", "BOOT", 1)).accepted()).isTrue();
        assertThat(sale.reconcile().consistent()).isTrue();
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

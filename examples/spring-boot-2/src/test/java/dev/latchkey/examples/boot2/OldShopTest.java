package dev.latchkey.examples.boot2;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Lease;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import dev.latchkey.localredis.ChildProcess;
import java.util.ArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import static org.assertj.core.api.Assertions.assertThat;

@Timeout(120)
class OldShopTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    @Test
    void locksAndSalesWorkBesideTheTemplateOnOneServer() throws Exception {
        try (LocalRedis redis = LocalRedis.builder().password("secret").start()) {
            runShop("--spring.redis.url=" + redis.url());
        }
    }

    @Test
    void andOnACluster() throws Exception {
        try (LocalCluster cluster = LocalCluster.builder(3).replicas(0).failureTimeout(PATIENCE).start()) {
            int port = cluster.servers().get(0).port();
            runShop("--spring.redis.url=" + cluster.url(), "--spring.redis.cluster.nodes=127.0.0.1:" + port);
        }
    }

    @Test
    void bootsOwnLettuceIsRefusedWithTheCure() throws Exception {
        try (LocalRedis redis = LocalRedis.start()) {
            List<String> command = new ArrayList<>(ChildProcess.javaCommand(List.of(), OldShop.class, "--spring.redis.url=" + redis.url()));
            int classPath = command.indexOf("-cp") + 1;
            command.set(classPath, command.get(classPath).replaceAll("[^:]*lettuce-core[^:]*", "target/dependency/lettuce-core.jar"));
            try (ChildProcess shop = ChildProcess.start(command)) {
                shop.awaitLine("set the build property lettuce.version", PATIENCE.multipliedBy(3));
            }
        }
    }

    private static void runShop(String... settings) throws Exception {
        try (ConfigurableApplicationContext shop = SpringApplication.run(OldShop.class, settings)) {
            Latchkey latchkey = shop.getBean(Latchkey.class);
            var strings = shop.getBean(StringRedisTemplate.class).opsForValue();
            DistributedLock lock = latchkey.lock("product:42");

            assertThat(strings.setIfAbsent("lock:product:42", "old", PATIENCE)).isTrue();
            assertThat(lock.tryAcquire()).isEmpty();
            CompletableFuture<Lease> waiter = lock.acquireAsync(PATIENCE);
            strings.getOperations().execute(RedisScript.of("return redis.call('DEL', KEYS[1])", Long.class), List.of("lock:product:42"));
            try (Lease lease = waiter.get()) {
                assertThat(strings.setIfAbsent("lock:product:42", "old", PATIENCE)).isFalse();
                latchkey.fencedValue("stock").set(lease, "99");
            }
            assertThat(strings.get("stock")).isEqualTo("99");

            Sale sale = latchkey.createSale("shop", SaleRules.none());
            sale.load(Map.of("42", 1L));
            assertThat(sale.buy(Order.of("1", "buyer", "42", 1)).accepted()).isTrue();
            assertThat(sale.buy(Order.of("2", "buyer", "42", 1)).accepted()).isFalse();
        }
    }
}

package dev.latchkey.spring;

import static dev.latchkey.spring.StarterFixture.PATIENCE;
import static dev.latchkey.spring.StarterFixture.addressOf;
import static dev.latchkey.spring.StarterFixture.application;
import static dev.latchkey.spring.StarterFixture.starter;
import static dev.latchkey.spring.StarterFixture.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalServers;
import dev.latchkey.lock.Locks;
import dev.latchkey.spring.observe.HealthReport;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** Applications that start while their Redis is down. */
class LazyStartTest {
    @AutoClose
    private static final LocalRedis redis = LocalRedis.start();

    /** Calls that must fail do so soon. One that must succeed is repeated, or made by another client. */
    private static final String[] LAZILY = {"latchkey.connect-lazily=true", "latchkey.timeout=500ms"};

    static class Shop {
        private final List<String> shipped = new CopyOnWriteArrayList<>();

        @SaleConsumer(sale = "late", group = "shipping")
        void ship(SaleEvent.Bought event) {
            shipped.add(event.order().id());
        }

        List<String> shipped() {
            return shipped;
        }
    }

    static class Till {
        @Locked(value = "'till'", waitFor = "100ms")
        boolean open() {
            return CurrentLease.get().isValid();
        }
    }

    private static HealthReport health(ApplicationContext context) {
        return HealthReport.of(List.copyOf(context.getBeansOfType(Locks.class).values()), Optional.empty());
    }

    private static void assertAnOrderIsShipped(ApplicationContext context, LocalRedis server) {
        try (Latchkey another = Latchkey.connect(server.url())) {
            Sale sale = another.createSale("late", SaleRules.none());
            sale.load(Map.of("sku", 1L));
            sale.buy(Order.of("1", "buyer", "sku", 1));
        }
        until(() -> context.getBean(Shop.class).shipped().contains("1"));
    }

    @Test
    @Tag("full")
    @Execution(ExecutionMode.CONCURRENT)
    void everythingStartsWorkingOnceRedisIsThere() {
        try (LocalRedis late = LocalRedis.start()) {
            late.kill();
            starter()
                    .withPropertyValues(addressOf(late.port()))
                    .run(context -> assertThat(context).getFailure().hasStackTraceContaining("RedisUnavailable"));
            application(redis)
                    .withPropertyValues(addressOf(late.port()))
                    .withPropertyValues(LAZILY)
                    .withPropertyValues("latchkey.ledger.enabled=true")
                    .withUserConfiguration(Shop.class, Till.class)
                    .run(context -> {
                        MeterRegistry meters = context.getBean(MeterRegistry.class);
                        Till till = context.getBean(Till.class);
                        assertThat(health(context).up()).isFalse();
                        assertThat(health(context).details().get("error"))
                                .asString()
                                .contains(":" + late.port());
                        assertThatThrownBy(till::open).isInstanceOf(RedisUnavailableException.class);
                        assertThat(meters.get("latchkey.sales.suspended")
                                        .gauge()
                                        .value())
                                .isNaN();
                        assertThat(meters.get("latchkey.primaries.unreplicated")
                                        .gauge()
                                        .value())
                                .isZero();

                        late.restart();

                        until(() -> health(context).up());
                        await("the grace period after a restart")
                                .atMost(PATIENCE)
                                .ignoreException(RedisUnavailableException.class)
                                .until(till::open);
                        assertAnOrderIsShipped(context, late);
                        JdbcTemplate sql = context.getBean(JdbcTemplate.class);
                        until(() -> sql.queryForObject("SELECT COUNT(*) FROM latchkey_orders", Long.class) == 1);
                        until(() ->
                                meters.get("latchkey.sales.suspended").gauge().value() == 0);
                    });
        }
    }

    @Test
    @CapturesOutput
    void aWrongPasswordIsNamedAndTriedAgain(CapturedOutput log) {
        starter()
                .withPropertyValues(addressOf(redis.port()))
                .withPropertyValues(LAZILY)
                .withPropertyValues("spring.data.redis.username=shop", "spring.data.redis.password=s3cr3t")
                .withUserConfiguration(Shop.class, Till.class)
                .run(context -> {
                    until(() -> String.valueOf(health(context).details().get("error"))
                            .contains("password"));
                    await().atMost(PATIENCE)
                            .untilAsserted(() -> assertThatThrownBy(context.getBean(Till.class)::open)
                                    .isExactlyInstanceOf(LatchkeyException.class)
                                    .hasMessageContaining("password"));
                    until(() -> log.getAll().lines().anyMatch(line -> line.matches(".*Shop.ship starts.*password.*")));

                    redis.call("ACL", "SETUSER", "shop", "on", ">s3cr3t", "~*", "&*", "+@all");

                    until(() -> health(context).up());
                    assertAnOrderIsShipped(context, redis);
                });
        assertThat(log).doesNotContain("s3cr3t");
    }

    static class Nameless {
        @SaleConsumer(sale = "late", group = "")
        void on(SaleEvent event) {}
    }

    @Test
    void aConsumerThatCouldNeverStartStillFailsStartUp() {
        starter()
                .withPropertyValues(addressOf(redis.port()))
                .withPropertyValues(LAZILY)
                .withUserConfiguration(Nameless.class)
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("group of @SaleConsumer"));
    }

    @Test
    @Tag("full")
    void aQuorumStartsWithoutItsMajority() {
        try (LocalServers servers = LocalServers.start(3)) {
            servers.servers().forEach(LocalRedis::kill);
            ApplicationContextRunner voting = starter()
                    .withPropertyValues(LAZILY)
                    .withPropertyValues(
                            "latchkey.quorum.urls=" + String.join(",", servers.urls()),
                            "latchkey.quorum.restart-guard=false")
                    .withUserConfiguration(Till.class);
            voting.run(context -> {
                Till till = context.getBean(Till.class);
                assertThat(health(context).up()).isFalse();
                assertThatThrownBy(till::open).isInstanceOf(RedisUnavailableException.class);

                servers.heal();

                until(() -> health(context).up());
                await().atMost(PATIENCE)
                        .ignoreException(RedisUnavailableException.class)
                        .until(till::open);
            });
        }
    }
}

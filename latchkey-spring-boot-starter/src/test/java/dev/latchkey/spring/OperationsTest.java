package dev.latchkey.spring;

import static dev.latchkey.spring.StarterFixture.PATIENCE;
import static dev.latchkey.spring.StarterFixture.addressOf;
import static dev.latchkey.spring.StarterFixture.application;
import static dev.latchkey.spring.StarterFixture.starter;
import static dev.latchkey.spring.StarterFixture.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.InstanceOfAssertFactories.MAP;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.LeaseLostException;
import dev.latchkey.lock.LockListener;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/** Metrics, health and the ledger in a whole application. */
class OperationsTest {
    @AutoClose
    private static final LocalRedis redis = LocalRedis.start();

    private static final String SUSPENDED = "latchkey.sales.suspended";
    private static final String UNREPLICATED = "latchkey.primaries.unreplicated";

    @Test
    void metricsCountWhatHappenedWithoutATagForEachName() {
        List<String> heard = new CopyOnWriteArrayList<>();
        LockListener own = new LockListener() {
            @Override
            public void leaseLost(String name) {
                heard.add(name);
                throw new IllegalStateException("A listener's fault is its own.");
            }
        };
        try (FaultProxy proxy = FaultProxy.to(redis.port())) {
            application(redis)
                    .withPropertyValues(addressOf(proxy.port()))
                    .withBean(LockListener.class, () -> own)
                    .withPropertyValues("latchkey.lease=4s")
                    .run(context -> {
                        Latchkey latchkey = context.getBean(Latchkey.class);
                        MeterRegistry meters = context.getBean(MeterRegistry.class);
                        Sale sale = latchkey.createSale("metered", SaleRules.none());
                        sale.load(Map.of("sku", 1L));
                        sale.buy(Order.of("1", "buyer", "sku", 1));
                        sale.buy(Order.of("1", "buyer", "sku", 1));
                        sale.buy(Order.of("2", "buyer", "sku", 1));
                        Lease lease = latchkey.lock("metered").acquire(PATIENCE);
                        assertThat(latchkey.lock("metered").tryAcquire()).isEmpty();
                        proxy.refuse();
                        proxy.cut();
                        until(() ->
                                meters.get("latchkey.lock.lost").counter().count() == 1 && heard.contains("metered"));
                        until(() -> meters.get("latchkey.lock.renewal.failures")
                                        .counter()
                                        .count()
                                > 0);
                        proxy.heal();
                        assertThatThrownBy(lease::close).isInstanceOf(LeaseLostException.class);

                        until(() -> meters.get("latchkey.lock.hold").timer().count() == 1);
                        assertThat(meters.get("latchkey.lock.wait")
                                        .tag("result", "acquired")
                                        .timer()
                                        .count())
                                .isOne();
                        assertThat(meters.get("latchkey.lock.timeouts")
                                        .counter()
                                        .count())
                                .isOne();

                        assertThat(meters.get("latchkey.stock.batch.size")
                                        .summary()
                                        .totalAmount())
                                .isEqualTo(3);
                        assertThat(meters.get("latchkey.stock.calls").counters())
                                .extracting(calls -> calls.getId().getTag("call") + " "
                                        + calls.getId().getTag("status") + " "
                                        + calls.getId().getTag("repeat") + " " + calls.count())
                                .containsExactlyInAnyOrder(
                                        "buy accepted false 1.0", "buy accepted true 1.0", "buy sold_out false 1.0");
                        assertThat(meters.getMeters())
                                .noneMatch(meter -> meter.getId().toString().contains("metered"));
                    });
        }
    }

    @Test
    void healthFollowsRedis() {
        try (FaultProxy proxy = FaultProxy.to(redis.port())) {
            application(redis)
                    .withPropertyValues(addressOf(proxy.port()))
                    .withPropertyValues(
                            "latchkey.timeout=500ms",
                            "latchkey.connect-lazily=true",
                            "management.endpoints.web.exposure.include=health")
                    .run(context -> {
                        until(() -> health(context).equals("UP"));
                        proxy.refuse();
                        proxy.cut();
                        assertThat(health(context)).isEqualTo("DOWN");
                        assertThat(details(context)).containsKey("error");
                        until(() -> Double.isNaN(gauge(context, SUSPENDED)));
                        proxy.heal();
                        until(() -> health(context).equals("UP"));
                    });
        }
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void suspendedSalesAreDownAndCountedUntilTheyAreResumed() {
        try (LocalRedis forgetful =
                LocalRedis.builder().config("appendonly", "no").start()) {
            watched(forgetful.url()).run(context -> {
                Latchkey latchkey = context.getBean(Latchkey.class);
                List<Sale> sales = IntStream.rangeClosed(10, 30)
                        .mapToObj(number -> latchkey.createSale("sale-" + number, SaleRules.none()))
                        .toList();
                until(() -> gauge(context, SUSPENDED) == 0);
                assertThat(details(context)).isEmpty();

                forgetful.call("SAVE");
                forgetful.restart();
                until(() -> details(context).containsKey("suspendedSales"));

                assertThat(health(context)).isEqualTo("DOWN");
                assertThat(details(context))
                        .containsEntry("suspendedSaleCount", 21)
                        .extractingByKey("suspendedSales", MAP)
                        .hasSize(20)
                        .containsEntry(
                                "sale-10",
                                sales.get(0).info().suspensionReason().orElseThrow());
                until(() -> gauge(context, SUSPENDED) == 21);

                sales.forEach(Sale::resume);
                assertThat(health(context)).isEqualTo("UP");
            });
        }
    }

    @Test
    @Tag("full")
    @Execution(ExecutionMode.CONCURRENT)
    void aPrimaryThatHasLostItsReplicaStaysUpWithADetailAndAGauge() {
        try (LocalRedis primary = LocalRedis.builder()
                        .config("repl-diskless-sync-delay", "0")
                        .start();
                LocalRedis replica = LocalRedis.builder()
                        .config("replicaof", "127.0.0.1", Integer.toString(primary.port()))
                        .start()) {
            until(() -> primary.info("replication").getOrDefault("slave0", "").contains("online"));
            watched(primary.url()).run(context -> {
                until(() -> health(context).equals("UP") && details(context).isEmpty());
                assertThat(gauge(context, UNREPLICATED)).isZero();

                replica.kill();
                until(() -> details(context).containsKey("unreplicatedPrimaries"));

                assertThat(health(context)).isEqualTo("UP");
                assertThat(details(context).get("unreplicatedPrimaries"))
                        .asString()
                        .contains(":" + primary.port());
                assertThat(gauge(context, UNREPLICATED)).isOne();
            });
        }
    }

    @Test
    @Tag("full")
    void aRedisThatEvictsAnyKeyNeedsThePropertyAndIsThenADetail() {
        try (LocalRedis cache = LocalRedis.builder()
                .config("maxmemory", "100mb")
                .config("maxmemory-policy", "allkeys-lru")
                .start()) {
            starter()
                    .withPropertyValues("latchkey.url=" + cache.url())
                    .run(context -> assertThatThrownBy(
                                    context.getBean(Latchkey.class).lock("cached")::tryAcquire)
                            .hasMessageContaining("maxmemory-policy"));
            watched(cache.url())
                    .withPropertyValues("latchkey.allow-eviction=true")
                    .run(context -> {
                        context.getBean(Latchkey.class)
                                .lock("cached")
                                .acquire(PATIENCE)
                                .close();
                        assertThat(health(context)).isEqualTo("UP");
                        assertThat(details(context).get("missingProtections"))
                                .asString()
                                .contains("allkeys-lru");
                    });
        }
    }

    private static ApplicationContextRunner watched(String url) {
        return application(redis)
                .withPropertyValues(
                        "latchkey.url=" + url,
                        "management.endpoints.web.exposure.include=health",
                        "spring.main.lazy-initialization=true");
    }

    private static double gauge(ApplicationContext context, String name) {
        return context.getBean(MeterRegistry.class).get(name).gauge().value();
    }

    private static String health(ApplicationContext context) throws Exception {
        return String.valueOf(askActuator(context, "status"));
    }

    @SuppressWarnings("unchecked")
    private static Map<String, Object> details(ApplicationContext context) throws Exception {
        return (Map<String, Object>) askActuator(context, "details");
    }

    /** The classes of the endpoint and its answer depend on the generation of Boot. */
    private static Object askActuator(ApplicationContext context, String property) throws Exception {
        Object endpoint = context.getBean("healthEndpoint");
        Object health = endpoint.getClass()
                .getMethod("healthForPath", String[].class)
                .invoke(endpoint, (Object) new String[] {"latchkey"});
        return Objects.requireNonNull(new BeanWrapperImpl(health).getPropertyValue(property));
    }

    @Test
    void theLedgerRecordsSalesInTheApplicationsDatabase() {
        application(redis)
                .withPropertyValues("latchkey.ledger.enabled=true", "spring.main.lazy-initialization=true")
                .run(context -> {
                    Sale sale = context.getBean(Latchkey.class).createSale("recorded", SaleRules.none());
                    sale.load(Map.of("sku", 5L));
                    sale.buy(Order.of("recorded-order", "buyer", "sku", 2));
                    JdbcTemplate sql = context.getBean(JdbcTemplate.class);
                    until(() -> sql.queryForList("SELECT order_id FROM latchkey_orders", String.class)
                            .contains("recorded-order"));
                    assertThat(context.getBean(SqlLedger.class).sales()).contains("recorded");
                });
    }

    @Test
    @Tag("full")
    @Execution(ExecutionMode.CONCURRENT)
    void theLedgerGoesOnAfterTheRecoveryOfALostSale() {
        try (LocalRedis forgetful = LocalRedis.start()) {
            watched(forgetful.url())
                    .withPropertyValues("latchkey.ledger.enabled=true")
                    .run(context -> {
                        JdbcTemplate sql = context.getBean(JdbcTemplate.class);
                        Callable<List<String>> recorded =
                                () -> sql.queryForList("SELECT order_id FROM latchkey_orders", String.class);
                        Latchkey latchkey = context.getBean(Latchkey.class);
                        Sale sale = latchkey.createSale("lost", SaleRules.none());
                        sale.load(Map.of("sku", 5L));
                        sale.buy(Order.of("before", "buyer", "sku", 2));
                        until(() -> recorded.call().contains("before"));

                        forgetful.call("FLUSHALL");
                        until(() -> details(context).containsKey("lostSales"));
                        assertThat(health(context)).isEqualTo("DOWN");
                        assertThat(context.getBean(MeterRegistry.class)
                                        .get("latchkey.ledger.sales")
                                        .tag("state", "SALE_MISSING")
                                        .gauge()
                                        .value())
                                .isOne();

                        assertThat(context.getBean(SqlLedger.class)
                                        .recover(sale)
                                        .fromLedger())
                                .isOne();
                        sale.resume();
                        sale.buy(Order.of("after", "buyer", "sku", 1));

                        until(() -> recorded.call().contains("after"));
                        assertThat(sale.stock("sku").available()).isEqualTo(2);
                        until(() -> health(context).equals("UP"));
                    });
        }
    }

    static class Inventory {
        private final TransactionalFence fence;
        private final JdbcTemplate sql;

        Inventory(TransactionalFence fence, JdbcTemplate sql) {
            this.fence = fence;
            this.sql = sql;
        }

        @Locked("'product:' + #id")
        @Transactional
        public void reprice(long id, long cents) {
            fence.check("product:" + id, CurrentLease.get());
            sql.update("UPDATE products SET cents = ? WHERE id = ?", cents, id);
        }
    }

    @Test
    void theManualsFencedMethodWorks() {
        application(redis)
                .withUserConfiguration(Inventory.class)
                .withPropertyValues("latchkey.create-tables=true")
                .run(context -> {
                    JdbcTemplate sql = context.getBean(JdbcTemplate.class);
                    sql.execute("CREATE TABLE products AS SELECT 42 AS id, 100 AS cents");
                    context.getBean(Inventory.class).reprice(42, 99);
                    assertThat(sql.queryForObject("SELECT cents FROM products", Integer.class))
                            .isEqualTo(99);
                    assertThat(sql.queryForList("SELECT resource FROM latchkey_fences", String.class))
                            .containsExactly("product:42");
                });
    }

    @Test
    void theLedgerWithoutADatabaseSaysWhatToAdd() {
        starter()
                .withPropertyValues(addressOf(redis.port()))
                .withPropertyValues("latchkey.ledger.enabled=true")
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("set spring.datasource.url"));
    }

    @Test
    void theApplicationsOwnBeansTakeThePlaceOfTheStarters() {
        DataSource database =
                new org.springframework.jdbc.datasource.DriverManagerDataSource("jdbc:h2:mem:own;DB_CLOSE_DELAY=-1");
        application(redis)
                .withPropertyValues("latchkey.ledger.enabled=true", "spring.redis.password=never-read")
                .withBean("client", Latchkey.class, () -> Latchkey.connect(redis.url()))
                .withBean("database", DataSource.class, () -> database)
                .withBean("ledger", SqlLedger.class, () -> SqlLedger.on(database))
                .withBean(
                        "archive", SqlLedger.class, () -> SqlLedger.on(database).withGroup("archive"))
                .withBean("latchkeyLedgerFollower", String.class, () -> "own")
                .withBean("fence", TransactionalFence.class, () -> new TransactionalFence(database))
                .withBean(
                        "metrics",
                        LatchkeyMetrics.class,
                        () -> new LatchkeyMetrics(new io.micrometer.core.instrument.simple.SimpleMeterRegistry()))
                .withBean("latchkeyHealthIndicator", String.class, () -> "own")
                .run(context -> {
                    assertThat(context).getBeanNames(Latchkey.class).containsExactly("client");
                    assertThat(context).getBeanNames(SqlLedger.class).containsExactly("ledger", "archive");
                    assertThat(context).getBeanNames(TransactionalFence.class).containsExactly("fence");
                    assertThat(context).getBeanNames(LatchkeyMetrics.class).containsExactly("metrics");
                    assertThat(context).getBean("latchkeyHealthIndicator").isEqualTo("own");
                });
    }
}

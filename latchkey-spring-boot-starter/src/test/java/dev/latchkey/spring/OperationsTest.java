package dev.latchkey.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.FaultProxy;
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
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/** Metrics, health and the ledger in a whole application. */
class OperationsTest extends StarterFixture {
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
            application()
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
                        assertThat(meters.get("latchkey.lock.renewal.failures")
                                        .counter()
                                        .count())
                                .isPositive();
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
            application()
                    .withPropertyValues(addressOf(proxy.port()))
                    .withPropertyValues("latchkey.timeout=500ms", "management.endpoints.web.exposure.include=health")
                    .run(context -> {
                        until(() -> health(context).equals("UP"));
                        proxy.refuse();
                        proxy.cut();
                        assertThat(health(context)).isEqualTo("DOWN");
                        proxy.heal();
                        until(() -> health(context).equals("UP"));
                    });
        }
    }

    /** Asks Actuator's endpoint, whose class depends on the generation of Boot. */
    private static String health(ApplicationContext context) throws Exception {
        Object endpoint = context.getBean("healthEndpoint");
        Object health = endpoint.getClass()
                .getMethod("healthForPath", String[].class)
                .invoke(endpoint, (Object) new String[] {"latchkey"});
        return String.valueOf(new BeanWrapperImpl(health).getPropertyValue("status"));
    }

    @Test
    void theLedgerRecordsSalesInTheApplicationsDatabase() {
        application()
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
        application()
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
        application()
                .withPropertyValues("latchkey.ledger.enabled=true", "spring.redis.password=never-read")
                .withBean("client", Latchkey.class, () -> Latchkey.connect(redis.url()))
                .withBean("database", DataSource.class, () -> database)
                .withBean("ledger", SqlLedger.class, () -> SqlLedger.on(database))
                .withBean("fence", TransactionalFence.class, () -> new TransactionalFence(database))
                .withBean(
                        "metrics",
                        LatchkeyMetrics.class,
                        () -> new LatchkeyMetrics(new io.micrometer.core.instrument.simple.SimpleMeterRegistry()))
                .withBean("latchkeyHealthIndicator", String.class, () -> "own")
                .run(context -> {
                    assertThat(context).getBeanNames(Latchkey.class).containsExactly("client");
                    assertThat(context).getBeanNames(SqlLedger.class).containsExactly("ledger");
                    assertThat(context).getBeanNames(TransactionalFence.class).containsExactly("fence");
                    assertThat(context).getBeanNames(LatchkeyMetrics.class).containsExactly("metrics");
                    assertThat(context).getBean("latchkeyHealthIndicator").isEqualTo("own");
                });
    }
}

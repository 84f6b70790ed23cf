package dev.latchkey.server.watch;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;

/** The test runs the surveys itself. */
class LedgerWatchTest {
    @AutoClose
    private final LocalRedis redis = LocalRedis.start();

    @AutoClose
    private final Latchkey latchkey = Latchkey.connect(redis.url());

    @AutoClose
    private final HikariDataSource database = new HikariDataSource();

    private final SqlLedger ledger = SqlLedger.on(database);
    private final LedgerWatch watch = new LedgerWatch(latchkey, ledger);
    private final HealthIndicator health = new WatchSetup().ledgerHealthIndicator(watch);
    private final MeterRegistry meters = new SimpleMeterRegistry();

    @BeforeEach
    void openLedger() {
        database.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
        database.setMaximumPoolSize(1);
        database.setConnectionTimeout(250);
        SqlSchema.migrate(database);
        new WatchSetup().ledgerMeters(watch).bindTo(meters);
    }

    @Test
    void aLagOrAPurgeIsCountedAndIsHealthy() {
        record("behind").load(Map.of("A", 1L, "B", 1L));
        Sale over = record("over");
        over.end();
        ledger.catchUp(over);
        over.purge();

        assertThat(watch.survey()).isEmpty();
        assertThat(health.health().getStatus()).isEqualTo(Status.UP);
        assertThat(meters.get("latchkey.ledger.lag").gauge().value()).isEqualTo(2);
        assertThat(sales("OK")).isOne();
        assertThat(sales("PURGED")).isOne();

        latchkey.createSale("over", SaleRules.none());
        assertThat(watch.survey()).isEmpty();
        assertThat(sales("DIFFERENT_SALE")).isOne();
        assertThat(health.health().getDetails()).containsOnlyKeys("stopped");
    }

    @Test
    void manyLossesAreDownInFewWordsAndStaySoWhileTheDatabaseIsAway() throws Exception {
        int before = meters.getMeters().size();
        IntStream.range(0, 30).forEach(n -> record("sale-" + n));
        redis.call("FLUSHALL");
        assertThat(watch.survey()).isEmpty();

        try (var theOnlyConnection = database.getConnection()) {
            assertThat(watch.survey()).isPresent();

            assertThat(health.health().getStatus()).isEqualTo(Status.DOWN);
            assertThat(health.health().getDetails().get("lost"))
                    .asInstanceOf(InstanceOfAssertFactories.MAP)
                    .hasSize(20);
            assertThat(sales("SALE_MISSING")).isEqualTo(30);
            assertThat(meters.getMeters()).hasSize(before);
        }
    }

    private Sale record(String name) {
        Sale sale = latchkey.createSale(name, SaleRules.none());
        ledger.catchUp(sale);
        return sale;
    }

    private double sales(String state) {
        return meters.get("latchkey.ledger.sales").tag("state", state).gauge().value();
    }
}

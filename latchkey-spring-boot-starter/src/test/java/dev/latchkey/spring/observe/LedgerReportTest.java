package dev.latchkey.spring.observe;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.sql.LedgerWatch;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the health report and the gauges say about a ledger. The test runs the surveys itself. */
class LedgerReportTest {
    @AutoClose
    private final LocalRedis redis = LocalRedis.start();

    @AutoClose
    private final Latchkey latchkey = Latchkey.connect(redis.url());

    @AutoClose
    private final HikariDataSource database = new HikariDataSource();

    private final SqlLedger ledger = SqlLedger.on(database);
    private final LedgerWatch watch = ledger.watch(latchkey);

    private final MeterRegistry meters = new SimpleMeterRegistry();

    @BeforeEach
    void openLedger() {
        database.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
        database.setMaximumPoolSize(1);
        database.setConnectionTimeout(250);

        SqlSchema.migrate(database);
        LedgerGauges.register(meters, watch);
    }

    @Test
    void aLagOrAPurgeIsCountedAndIsHealthy() {
        record("behind").load(Map.of("A", 1L, "B", 1L));
        Sale over = record("over");
        over.end();
        ledger.catchUp(over);
        over.purge();

        assertThat(survey()).isEmpty();
        assertThat(health().up()).isTrue();
        assertThat(meters.get("latchkey.ledger.lag").gauge().value()).isEqualTo(2);
        assertThat(sales("OK")).isOne();
        assertThat(sales("PURGED")).isOne();

        latchkey.createSale("over", SaleRules.none());
        assertThat(survey()).isEmpty();
        assertThat(sales("DIFFERENT_SALE")).isOne();
        assertThat(health().details()).containsOnlyKeys("unrecordedSales");
        assertThat(health().up()).isTrue();
    }

    @Test
    void manyLossesAreDownInFewWordsAndStaySoWhileTheDatabaseIsAway() throws Exception {
        int before = meters.getMeters().size();
        IntStream.range(0, 30).forEach(n -> record("sale-" + n));
        redis.call("FLUSHALL");
        record("whole");
        assertThat(survey()).isEmpty();

        try (var theOnlyConnection = database.getConnection()) {

            assertThat(survey()).isPresent();

            assertThat(health().up()).isFalse();
            assertThat(health().details()).containsOnlyKeys("lostSales", "unrecordedSales", "ledgerError");
            assertThat(sales("OK")).isZero();
            assertThat(sales("STALLED")).isOne();
            assertThat(health().details().get("lostSales"))
                    .asInstanceOf(InstanceOfAssertFactories.MAP)
                    .hasSize(20);
            assertThat(sales("SALE_MISSING")).isEqualTo(30);
            assertThat(meters.getMeters()).hasSize(before);
        }
    }

    private Optional<String> survey() {
        watch.survey();
        return watch.failure();
    }

    private HealthReport health() {
        return HealthReport.of(List.of(latchkey), Optional.of(watch));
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

package dev.latchkey.spring.observe;

import static dev.latchkey.spring.StarterFixture.until;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.Latchkey;
import dev.latchkey.internal.watch.LedgerWatch;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.Subscription;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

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

    @Test
    @Tag("full")
    void aSurveyOfManyQuietSalesAsksAboutFewAndStillSeesWhatChanges() {
        List<Sale> sales =
                IntStream.range(0, 120).mapToObj(n -> record("sale-" + n)).toList();
        sales.forEach(Sale::end);
        sales.forEach(ledger::catchUp);
        until(() -> statusesReadBySurvey() <= 5);
        assertThat(sales("OK")).isEqualTo(120);

        sales.subList(0, 60).forEach(sale -> sale.cancel("late"));
        until(() ->
                survey().isEmpty() && meters.get("latchkey.ledger.lag").gauge().value() == 60);

        redis.call("FLUSHALL");
        assertThat(survey()).isEmpty();
        assertThat(sales("OK")).isZero();
    }

    @Test
    void aClientThatHasNotConnectedYetIsAFailureUntilItHas() {
        record("early");
        try (FaultProxy network = FaultProxy.to(redis.port())) {
            network.refuse();
            try (Latchkey late = Latchkey.builder(network.url())
                    .timeout(Duration.ofMillis(500))
                    .connectLazily()) {
                LedgerWatch waiting = new LedgerWatch(late, ledger);
                try (Subscription surveys = waiting.start()) {
                    until(() -> waiting.failure().isPresent());
                    network.heal();
                    until(() ->
                            waiting.failure().isEmpty() && waiting.statuses().containsKey("early"));
                }
            }
        }
    }

    /** Each status counts the fields of two hashes, and nothing else here counts any. */
    private long statusesReadBySurvey() {
        redis.call("CONFIG", "RESETSTAT");
        assertThat(survey()).isEmpty();
        String stats = redis.info("commandstats").getOrDefault("cmdstat_hlen", "calls=0,");
        return Long.parseLong(stats.split("[=,]", -1)[1]) / 2;
    }

    private Optional<String> survey() {
        watch.survey(() -> false);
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

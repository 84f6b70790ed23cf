package dev.latchkey.sql;

import static dev.latchkey.sql.LedgerStatus.State.DIFFERENT_SALE;
import static dev.latchkey.sql.LedgerStatus.State.OK;
import static dev.latchkey.sql.LedgerStatus.State.PURGED;
import static dev.latchkey.sql.LedgerStatus.State.SALE_MISSING;
import static dev.latchkey.sql.LedgerStatus.State.STALLED;
import static dev.latchkey.testing.LockFixture.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.Latchkey;
import dev.latchkey.internal.ledger.status.StatusWatcher;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.Subscription;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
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
    private final LedgerWatch watch = ledger.watch(latchkey);

    @BeforeEach
    void openLedger() {
        database.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
        database.setMaximumPoolSize(1);
        database.setConnectionTimeout(250);
        SqlSchema.migrate(database);
    }

    @Test
    void aLagAPurgeOrAReusedNameIsShownAndIsNoLoss() {
        record("behind").load(Map.of("A", 1L, "B", 1L));
        Sale over = record("over");
        over.end();
        ledger.catchUp(over);
        over.purge();

        assertThat(survey()).isEmpty();
        assertThat(lag()).isEqualTo(2);
        assertThat(sales(OK)).isOne();
        assertThat(sales(PURGED)).isOne();

        latchkey.createSale("over", SaleRules.none());
        assertThat(survey()).isEmpty();
        assertThat(sales(DIFFERENT_SALE)).isOne();
        assertThat(watch.lost()).isEmpty();
    }

    @Test
    void lossesStayKnownAndNoSaleIsOkWhileTheDatabaseIsAway() throws Exception {
        IntStream.range(0, 30).forEach(n -> record("sale-" + n));
        redis.call("FLUSHALL");
        record("whole");
        assertThat(survey()).isEmpty();

        try (var theOnlyConnection = database.getConnection()) {
            assertThat(survey()).isPresent();

            assertThat(sales(OK)).isZero();
            assertThat(sales(STALLED)).isOne();
            assertThat(sales(SALE_MISSING)).isEqualTo(30);
            assertThat(watch.lost()).hasSize(30).isSorted();
        }
    }

    @Test
    @Tag("full")
    void aSurveyOfManyQuietSalesAsksAboutFewAndStillSeesWhatChanges() {
        List<Sale> sales =
                IntStream.range(0, 120).mapToObj(n -> record("sale-" + n)).toList();
        sales.forEach(Sale::end);
        sales.forEach(ledger::catchUp);
        eventually(() -> assertThat(statusesReadBySurvey()).isLessThanOrEqualTo(5));
        assertThat(sales(OK)).isEqualTo(120);

        sales.subList(0, 60).forEach(sale -> sale.cancel("late"));
        eventually(() -> {
            assertThat(survey()).isEmpty();
            assertThat(lag()).isEqualTo(60);
        });

        redis.call("FLUSHALL");
        assertThat(survey()).isEmpty();
        assertThat(sales(OK)).isZero();
    }

    @Test
    void aClientThatHasNotConnectedYetIsAFailureUntilItHas() {
        record("early");
        try (FaultProxy network = FaultProxy.to(redis.port())) {
            network.refuse();
            try (Latchkey late = Latchkey.builder(network.url())
                    .timeout(Duration.ofMillis(500))
                    .connectLazily()) {
                LedgerWatch waiting = ledger.watch(late);
                try (Subscription surveys = waiting.start()) {
                    eventually(() -> assertThat(waiting.failure()).isPresent());
                    network.heal();
                    eventually(() -> {
                        assertThat(waiting.failure()).isEmpty();
                        assertThat(waiting.statuses()).containsKey("early");
                    });
                }
            }
        }
    }

    @Test
    void aWatchThatWasNeverStartedLeavesNothingInTheClient() {
        record("seen once");
        WeakReference<LedgerWatch> dropped = surveyedOnce();

        eventually(() -> {
            System.gc();
            assertThat(dropped.get()).isNull();
        });
    }

    @Test
    void aReaderCannotChangeTheStatuses() {
        record("kept");
        watch.survey();

        assertThat(watch.statuses()).containsOnlyKeys("kept").isUnmodifiable();
    }

    private WeakReference<LedgerWatch> surveyedOnce() {
        LedgerWatch once = ledger.watch(latchkey);
        once.survey();
        assertThat(once.statuses()).hasSize(1);
        return new WeakReference<>(once);
    }

    /** Each status counts the fields of two hashes, and nothing else here counts any. */
    private long statusesReadBySurvey() {
        redis.call("CONFIG", "RESETSTAT");
        assertThat(survey()).isEmpty();
        String stats = redis.info("commandstats").getOrDefault("cmdstat_hlen", "calls=0,");
        return Long.parseLong(stats.split("[=,]", -1)[1]) / 2;
    }

    /** Surveys as the watch's own thread would. */
    private Optional<String> survey() {
        ((StatusWatcher) watch).surveyAndKeepWatching(() -> false);
        return watch.failure();
    }

    private Sale record(String name) {
        Sale sale = latchkey.createSale(name, SaleRules.none());
        ledger.catchUp(sale);
        return sale;
    }

    private long lag() {
        return watch.statuses().values().stream().mapToLong(LedgerStatus::lag).sum();
    }

    private long sales(LedgerStatus.State state) {
        return watch.statuses().values().stream()
                .filter(status -> status.state() == state)
                .count();
    }
}

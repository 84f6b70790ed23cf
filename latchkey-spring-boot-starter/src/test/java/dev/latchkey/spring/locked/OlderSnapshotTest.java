package dev.latchkey.spring.locked;

import static dev.latchkey.spring.StarterFixture.PATIENCE;
import static dev.latchkey.spring.StarterFixture.addressOf;
import static dev.latchkey.spring.StarterFixture.isLocked;
import static dev.latchkey.spring.StarterFixture.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.Lease;
import dev.latchkey.spring.Database;
import dev.latchkey.spring.LatchkeyAutoConfiguration;
import dev.latchkey.spring.Locked;
import dev.latchkey.spring.LockedAutoConfiguration;
import io.r2dbc.spi.ConnectionFactory;
import jakarta.persistence.EntityManagerFactory;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;

/**
 * One unit is for sale. A transaction reads, a rival buys the unit under the lock, and then the transaction takes the
 * lock and tries to buy it too. Each refusal is shown beside the oversell that it prevents.
 */
class OlderSnapshotTest {
    @AutoClose
    private static final LocalRedis redis = LocalRedis.start();

    @EnableTransactionManagement
    static class Shop {
        @Locked(value = "#name", waitFor = "0")
        void locked(String name, Runnable work) {
            work.run();
        }

        @Locked(value = "#name", allowOlderSnapshot = true)
        void allowing(String name, Runnable work) {
            work.run();
        }

        @Locked("#name")
        @Transactional(transactionManager = "jdbc", isolation = Isolation.REPEATABLE_READ)
        void transactional(String name, Runnable work) {
            work.run();
        }

        @Locked("#name")
        @Transactional(transactionManager = "jdbc", propagation = Propagation.REQUIRES_NEW)
        void inNewTransaction(String name, Runnable work) {
            work.run();
        }

        @Locked("#name")
        Mono<Void> reactive(String name, Mono<Void> work) {
            return work;
        }

        @Locked(value = "#name", allowOlderSnapshot = true)
        Mono<Void> reactiveAllowing(String name, Mono<Void> work) {
            return work;
        }

        @Locked("#name")
        @Transactional(transactionManager = "r2dbc", propagation = Propagation.REQUIRES_NEW)
        Mono<Void> inNewReactiveTransaction(String name, Mono<Void> work) {
            return work;
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class OnAnyDatabase {
        Database database;
        DataSource pool;
        PlatformTransactionManager manager;
        ConfigurableApplicationContext context;
        Shop shop;
        String name;

        abstract Database.Kind kind();

        @BeforeAll
        void startShop() {
            database = new Database(kind());
            pool = database.pool(settings -> {});
            manager = new DataSourceTransactionManager(pool);
            new JdbcTemplate(pool).execute("CREATE TABLE sold (name VARCHAR(99))");
            var beans = new AnnotationConfigApplicationContext();
            TestPropertyValues.of(addressOf(redis.port())).applyTo(beans);
            beans.register(Shop.class, LatchkeyAutoConfiguration.class, LockedAutoConfiguration.class);
            beans.registerBean("jdbc", PlatformTransactionManager.class, () -> manager);
            beans.refresh();
            context = beans;
            shop = context.getBean(Shop.class);
        }

        @AfterAll
        void stopShop() {
            context.close();
            database.close();
        }

        @BeforeEach
        void newProduct() {
            name = UUID.randomUUID().toString();
        }

        @AfterEach
        void nothingIsLeftLocked() {
            until(() -> !isLocked(redis, name));
            assertThat(ReentryTable.ofThread().calls()).isEmpty();
        }

        int sold(DataSource source) {
            return new JdbcTemplate(source)
                    .queryForObject("SELECT COUNT(*) FROM sold WHERE name = ?", Integer.class, name);
        }

        void buy(DataSource source) {
            if (sold(source) == 0) {
                new JdbcTemplate(source).update("INSERT INTO sold VALUES (?)", name);
            }
        }

        void rivalBuys() {
            CompletableFuture.runAsync(() -> shop.locked(name, () -> buy(pool))).join();
        }

        static DefaultTransactionDefinition at(Isolation level) {
            var definition = new DefaultTransactionDefinition();
            definition.setIsolationLevel(level.value());
            return definition;
        }

        static void in(PlatformTransactionManager transactions, Isolation level, Runnable work) {
            new TransactionTemplate(transactions, at(level)).executeWithoutResult(status -> work.run());
        }

        /** Returns how many units were sold. */
        int race(
                PlatformTransactionManager transactions,
                DataSource source,
                Isolation level,
                BiConsumer<String, Runnable> locked) {
            newProduct();
            in(transactions, level, () -> {
                assertThat(sold(source)).isZero();
                rivalBuys();
                locked.accept(name, () -> buy(source));
            });
            return sold(pool);
        }

        void assertRefused(Runnable call, String level) {
            assertThatThrownBy(call::run)
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContainingAll(
                            "Shop.", name, level, "outermost", "READ_COMMITTED", "REQUIRES_NEW", "allowOlderSnapshot");
        }

        void assertOversellsUnlessRefused(
                PlatformTransactionManager transactions, DataSource source, Isolation declared, String level) {
            assertThat(race(transactions, source, declared, shop::allowing)).isEqualTo(2);
            assertThatThrownBy(() -> race(transactions, source, declared, shop::locked))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining(level);
            assertThat(sold(pool)).isOne();
        }

        @Test
        void aDeclaredRepeatableReadIsRefusedAndReadCommittedIsNot() {
            assertOversellsUnlessRefused(manager, pool, Isolation.REPEATABLE_READ, "REPEATABLE READ");
            assertThat(race(manager, pool, Isolation.READ_COMMITTED, shop::locked))
                    .isOne();
        }

        @Test
        void thePoolsLevelCounts() {
            DataSource strict = database.pool(each -> each.setTransactionIsolation("TRANSACTION_REPEATABLE_READ"));
            assertOversellsUnlessRefused(
                    new DataSourceTransactionManager(strict), strict, Isolation.DEFAULT, "REPEATABLE READ");
            DataSource loose = database.pool(each -> each.setTransactionIsolation("TRANSACTION_READ_COMMITTED"));
            assertThat(race(new DataSourceTransactionManager(loose), loose, Isolation.DEFAULT, shop::locked))
                    .isOne();
        }

        @Test
        void theRefusalNamesTheCuresAndDoesNotWaitForTheLock() throws InterruptedException {
            try (Lease another = context.getBean(Latchkey.class).lock(name).acquire(PATIENCE)) {
                assertRefused(
                        () -> in(manager, Isolation.REPEATABLE_READ, () -> shop.transactional(name, () -> {})),
                        "REPEATABLE READ");
            }
        }

        @Test
        void aLockFromBeforeTheTransactionIsReenteredButNoOtherIsAdded() {
            shop.transactional(name, () -> shop.locked(name, () -> buy(pool)));
            assertThat(sold(pool)).isOne();
            assertRefused(() -> shop.transactional("outer", () -> shop.locked(name, () -> {})), "REPEATABLE READ");
        }

        @Test
        void aNewTransactionIsACureOnlyForItsOwnMethodAndDatabase() {
            assertThat(race(manager, pool, Isolation.REPEATABLE_READ, shop::inNewTransaction))
                    .isOne();
            assertRefused(
                    () -> in(manager, Isolation.REPEATABLE_READ, () -> {
                        shop.inNewTransaction(name, () -> {});
                        shop.locked(name, () -> {});
                    }),
                    "REPEATABLE READ");
            var another = new DataSourceTransactionManager(database.pool(settings -> {}));
            assertRefused(
                    () -> in(another, Isolation.REPEATABLE_READ, () -> shop.inNewTransaction(name, () -> {})),
                    "REPEATABLE READ");
        }

        @Test
        void aConnectionWithoutAManagerCountsIfAutoCommitIsOff() {
            for (boolean autoCommit : new boolean[] {true, false}) {
                DataSource unmanaged = database.pool(each -> {
                    each.setTransactionIsolation("TRANSACTION_REPEATABLE_READ");
                    each.setAutoCommit(autoCommit);
                });
                if (autoCommit) {
                    assertThat(race(manager, unmanaged, Isolation.READ_COMMITTED, shop::locked))
                            .isOne();
                } else {
                    assertThatThrownBy(() -> race(manager, unmanaged, Isolation.READ_COMMITTED, shop::locked))
                            .hasMessageContaining("REPEATABLE READ");
                }
            }
        }

        @Test
        void aCallAfterTheCommitHasNoOlderSnapshot() {
            in(manager, Isolation.REPEATABLE_READ, () -> {
                assertThat(sold(pool)).isZero();
                rivalBuys();
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        shop.locked(name, () -> assertThat(sold(pool)).isOne());
                    }
                });
            });
        }
    }

    abstract static class OnAServer extends OnAnyDatabase {
        ConnectionFactory connections;
        R2dbcTransactionManager reactiveManager;

        @BeforeAll
        void connectReactively() {
            connections = database.reactive();
            reactiveManager = new R2dbcTransactionManager(connections);
            context.getBeanFactory().registerSingleton("r2dbc", reactiveManager);
        }

        int reactiveRace(Isolation level, BiFunction<String, Mono<Void>, Mono<Void>> locked) {
            newProduct();
            DatabaseClient sql = DatabaseClient.create(connections);
            Mono<Long> sold = sql.sql("SELECT COUNT(*) FROM sold WHERE name = '" + name + "'")
                    .map(row -> row.get(0, Long.class))
                    .one();
            Mono<Void> buy = sold.filter(count -> count == 0)
                    .flatMap(none ->
                            sql.sql("INSERT INTO sold VALUES ('" + name + "')").then());
            sold.then(Mono.fromFuture(() -> CompletableFuture.runAsync(() -> shop.locked(name, () -> buy(pool)))))
                    .then(locked.apply(name, buy))
                    .as(TransactionalOperator.create(reactiveManager, at(level))::transactional)
                    .block(PATIENCE);
            return sold(pool);
        }

        void assertReactiveOversellsUnlessRefused(Isolation declared) {
            assertThat(reactiveRace(declared, shop::reactiveAllowing)).isEqualTo(2);
            assertThatThrownBy(() -> reactiveRace(declared, shop::reactive)).hasMessageContaining("REPEATABLE READ");
            assertThat(sold(pool)).isOne();
        }

        @Test
        void aReactiveTransactionHasTheSameFaultAndCures() {
            assertReactiveOversellsUnlessRefused(Isolation.REPEATABLE_READ);
            assertThat(reactiveRace(Isolation.READ_COMMITTED, shop::reactive)).isOne();
            assertThat(reactiveRace(Isolation.REPEATABLE_READ, shop::inNewReactiveTransaction))
                    .isOne();
            assertThatThrownBy(() -> reactiveRace(
                            Isolation.REPEATABLE_READ,
                            (product, buy) -> shop.inNewReactiveTransaction(product, Mono.empty())
                                    .then(shop.reactive(product, buy))))
                    .hasMessageContaining("REPEATABLE READ");

            var transaction = TransactionalOperator.create(reactiveManager, at(Isolation.REPEATABLE_READ));
            assertThat(shop.reactive(name, transaction.transactional(shop.reactive(name, Mono.empty())))
                            .toFuture())
                    .succeedsWithin(PATIENCE);
        }
    }

    @Nested
    class OnH2 extends OnAnyDatabase {
        @Override
        Database.Kind kind() {
            return Database.Kind.H2;
        }

        @Test
        void serializableAndSnapshotAreRefused() {
            assertOversellsUnlessRefused(manager, pool, Isolation.SERIALIZABLE, "H2 at SERIALIZABLE");
            DataSource snapshot = database.pool(each ->
                    each.setConnectionInitSql("SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL SNAPSHOT"));
            assertOversellsUnlessRefused(
                    new DataSourceTransactionManager(snapshot), snapshot, Isolation.DEFAULT, "H2 at SNAPSHOT");
        }
    }

    @Nested
    @Tag("full")
    class OnMysql extends OnAServer {
        @Override
        Database.Kind kind() {
            return Database.Kind.MYSQL;
        }

        @Test
        void theDefaultLevelIsRefusedUnderJdbcJpaAndR2dbc() {
            assertOversellsUnlessRefused(manager, pool, Isolation.DEFAULT, "MySQL at REPEATABLE READ");
            assertReactiveOversellsUnlessRefused(Isolation.DEFAULT);
            try (EntityManagerFactory entities = Database.jpa(pool)) {
                var jpa = new JpaTransactionManager(entities);
                assertOversellsUnlessRefused(jpa, pool, Isolation.DEFAULT, "MySQL at REPEATABLE READ");
                assertThat(race(jpa, pool, Isolation.READ_COMMITTED, shop::locked))
                        .isOne();
            }
        }

        @Test
        void serializableReadsTheNewestRowsAndIsAllowed() {
            in(manager, Isolation.SERIALIZABLE, () -> {
                new JdbcTemplate(pool).queryForList("SELECT * FROM other");
                rivalBuys();
                shop.locked(name, () -> buy(pool));
            });
            assertThat(sold(pool)).isOne();
        }

        @BeforeAll
        void createAnotherTable() {
            new JdbcTemplate(pool).execute("CREATE TABLE other (id INT)");
        }
    }

    @Nested
    @Tag("full")
    class OnPostgresql extends OnAServer {
        @Override
        Database.Kind kind() {
            return Database.Kind.POSTGRESQL;
        }

        @Test
        void theDefaultLevelIsAllowed() {
            assertThat(race(manager, pool, Isolation.DEFAULT, shop::locked)).isOne();
            assertThat(reactiveRace(Isolation.DEFAULT, shop::reactive)).isOne();
        }

        @Test
        void serializableIsRefusedSinceTheRivalNeedNotUseIt() {
            assertOversellsUnlessRefused(manager, pool, Isolation.SERIALIZABLE, "PostgreSQL at SERIALIZABLE");
        }
    }
}

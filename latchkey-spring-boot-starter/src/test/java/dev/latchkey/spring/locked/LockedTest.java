package dev.latchkey.spring.locked;

import static dev.latchkey.spring.StarterFixture.PATIENCE;
import static dev.latchkey.spring.StarterFixture.addressOf;
import static dev.latchkey.spring.StarterFixture.isLocked;
import static dev.latchkey.spring.StarterFixture.lose;
import static dev.latchkey.spring.StarterFixture.start;
import static dev.latchkey.spring.StarterFixture.starter;
import static dev.latchkey.spring.StarterFixture.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.LeaseLostException;
import dev.latchkey.lock.LockTimeoutException;
import dev.latchkey.lock.StaleTokenException;
import dev.latchkey.spring.CurrentLease;
import dev.latchkey.spring.Locked;
import dev.latchkey.spring.TransactionalFence;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

class LockedTest {
    @AutoClose
    private static final LocalRedis redis = LocalRedis.start();

    private static ConfigurableApplicationContext context;
    private static Shop shop;
    private static TransactionTemplate transactions;
    private static JdbcTemplate sql;

    private final String name = UUID.randomUUID().toString();

    @AutoClose("shutdownNow")
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @EnableAsync
    static class Shop {
        @Locked("#name")
        <T> T locked(String name, Callable<T> work) throws Exception {
            return work.call();
        }

        @Locked("#name")
        <T> T unchecked(String name, Supplier<T> work) {
            return work.get();
        }

        @Locked(value = "#name", waitFor = "${shop.wait}")
        <T> T impatient(String name, Supplier<T> work) {
            return work.get();
        }

        @Locked(value = "#name", fixedLease = "1h")
        <T> T fixed(String name, Supplier<T> work) {
            return work.get();
        }

        @Locked({"#first", "#others"})
        <T> T several(String first, List<String> others, Supplier<T> work) {
            return work.get();
        }

        @Locked(value = "#name", whenBusy = Locked.WhenBusy.SKIP)
        Optional<String> skipping(String name, Supplier<String> work) {
            return Optional.of(work.get());
        }

        @Locked(value = "#name", whenBusy = Locked.WhenBusy.SKIP)
        boolean ran(String name) {
            return true;
        }

        @Locked("#name")
        @Transactional
        void transactional(String name, Runnable work) {
            work.run();
        }

        @Locked("#name")
        @Transactional
        CompletableFuture<String> transactionalFuture(String name, Supplier<String> work) {
            return CompletableFuture.completedFuture(work.get());
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        void inNewTransaction(Runnable work) {
            work.run();
        }

        @Locked(value = "#name", waitFor = "0")
        CompletableFuture<String> later(String name, Supplier<CompletableFuture<String>> work) {
            return work.get();
        }

        @Locked("#name")
        CompletionStage<String> staged(String name, CompletionStage<String> work) {
            return work;
        }

        @Async
        @Locked("#name")
        CompletableFuture<Boolean> async(String name) {
            return CompletableFuture.completedFuture(CurrentLease.get().isValid() && isLocked(redis, name));
        }
    }

    @BeforeAll
    static void startShop() {
        context =
                start(redis, Shop.class, "shop.wait=50ms", "latchkey.default-wait=30s", "latchkey.create-tables=true");
        shop = context.getBean(Shop.class);
        transactions = context.getBean(TransactionTemplate.class);
        sql = context.getBean(JdbcTemplate.class);
        sql.execute("CREATE TABLE sold (name VARCHAR(99))");
    }

    @AfterAll
    static void stopShop() {
        context.close();
    }

    @AfterEach
    void nothingIsLeftLocked() {
        assertThat(isLocked(redis, name)).isFalse();
        assertThat(ReentryTable.ofThread().calls()).isEmpty();
    }

    private Lease takenByAnother() throws InterruptedException {
        return context.getBean(Latchkey.class).lock(name).acquire(PATIENCE);
    }

    private void sell() {
        sql.update("INSERT INTO sold VALUES (?)", name);
    }

    private int sold() {
        return sql.queryForObject("SELECT COUNT(*) FROM sold WHERE name = ?", Integer.class, name);
    }

    private String loseTheLease() {
        lose(context, name, CurrentLease.get());
        return "done";
    }

    @Test
    void concurrentTransactionsSellExactlyTheStock() throws Exception {
        Callable<Object> buyer = Executors.callable(() -> shop.transactional(name, () -> {
            if (sold() < 40) {
                sell();
            }
        }));
        // More buyers than the pool has connections: one who waited inside a transaction would starve the holder.
        for (Future<Object> purchase : threads.invokeAll(Collections.nCopies(60, buyer))) {
            purchase.get();
        }
        assertThat(sold()).isEqualTo(40);
    }

    @Test
    void theLockIsTakenBeforeTheTransactionBeginsAndFreedAfterItEnds() {
        List<String> seen = new ArrayList<>();
        var manager = context.getBean(DataSourceTransactionManager.class);
        TransactionExecutionListener watcher = new TransactionExecutionListener() {
            @Override
            public void beforeBegin(TransactionExecution transaction) {
                seen.add("begin " + isLocked(redis, name));
            }

            @Override
            public void afterCommit(TransactionExecution transaction, Throwable failure) {
                seen.add("commit " + isLocked(redis, name));
            }
        };
        manager.addListener(watcher);
        shop.transactional(name, this::sell);
        manager.getTransactionExecutionListeners().remove(watcher);
        assertThat(seen).containsExactly("begin true", "commit true");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCallInsideATransactionKeepsItsLockToTheEndAndLaterCallsReenter(boolean commits) {
        transactions.executeWithoutResult(status -> {
            long token = shop.unchecked(name, CurrentLease::get).token();
            sell();
            assertThat(isLocked(redis, name)).isTrue();
            assertThat(shop.impatient(name, CurrentLease::get).token()).isEqualTo(token);
            shop.inNewTransaction(() ->
                    assertThat(shop.impatient(name, CurrentLease::get).token()).isEqualTo(token));
            assertThat(isLocked(redis, name)).isTrue();
            if (!commits) {
                status.setRollbackOnly();
            }
        });
        assertThat(sold()).isEqualTo(commits ? 1 : 0);
    }

    @Test
    void aLostLeaseRollsBackTheMethodsTransaction() {
        assertThatThrownBy(() -> shop.transactional(name, () -> {
                    sell();
                    loseTheLease();
                }))
                .isInstanceOf(LeaseLostException.class);
        assertThat(sold()).isZero();
    }

    @Test
    void aLostLeaseRollsBackATransactionBegunInsideTheMethod() {
        assertThatThrownBy(() -> shop.unchecked(
                        name,
                        () -> transactions.execute(status -> {
                            sell();
                            return loseTheLease();
                        })))
                .isInstanceOf(LeaseLostException.class);
        assertThat(sold()).isZero();
    }

    /** Boot gives listeners only to the manager that it makes itself. */
    @Test
    void theApplicationsOwnTransactionManagerRollsBackToo() {
        var own = new DataSourceTransactionManager(context.getBean(DataSource.class));
        starter()
                .withPropertyValues(addressOf(redis.port()))
                .withBean(DataSourceTransactionManager.class, () -> own)
                .withUserConfiguration(Shop.class)
                .withPropertyValues("shop.wait=50ms")
                .run(other -> assertThatThrownBy(() -> other.getBean(Shop.class)
                                .unchecked(
                                        name,
                                        () -> new TransactionTemplate(own).execute(status -> {
                                            sell();
                                            lose(other, name, CurrentLease.get());
                                            return "done";
                                        })))
                        .isInstanceOf(LeaseLostException.class));
        assertThat(sold()).isZero();
    }

    @Test
    void aRollbackForALostLeaseIsReportedThroughTheFuture() {
        CompletableFuture<String> result = shop.transactionalFuture(name, () -> {
            sell();
            return loseTheLease();
        });
        assertThatThrownBy(result::join).hasCauseInstanceOf(LeaseLostException.class);
        assertThat(sold()).isZero();
    }

    @Test
    void aLeaseLostAfterTheMethodReturnedRollsBackTheTransactionAroundIt() {
        var notABean = new TransactionTemplate(new DataSourceTransactionManager(context.getBean(DataSource.class)));
        for (TransactionTemplate around : List.of(transactions, notABean)) {
            assertThatThrownBy(() -> around.executeWithoutResult(status -> {
                        Lease lease = shop.unchecked(name, CurrentLease::get);
                        sell();
                        lose(context, name, lease);
                    }))
                    .isInstanceOf(LeaseLostException.class);
        }
        assertThat(sold()).isZero();
    }

    @Test
    void theFenceJoinsTheTransactionAndRefusesAnOlderLease() {
        TransactionalFence fence = context.getBean(TransactionalFence.class);
        Lease older = shop.unchecked(name, CurrentLease::get);
        assertThatThrownBy(() -> shop.transactional(name, () -> {
                    fence.check(name, CurrentLease.get());
                    throw new ArithmeticException();
                }))
                .isInstanceOf(ArithmeticException.class);
        transactions.executeWithoutResult(status -> fence.check(name, older));

        shop.transactional(name, () -> fence.check(name, CurrentLease.get()));
        assertThatThrownBy(() -> transactions.executeWithoutResult(status -> {
                    sell();
                    fence.check(name, older);
                }))
                .isInstanceOf(StaleTokenException.class);
        assertThat(sold()).isZero();
        assertThatThrownBy(() -> fence.check(name, older)).hasMessageContaining("outside a transaction");
    }

    @Test
    void aNestedCallReentersAndTakesOnlyWhatIsMissing() {
        String other = name + "-other";
        shop.unchecked(name, () -> {
            Lease outer = CurrentLease.get();
            shop.several(other, List.of(name, other), () -> {
                assertThat(CurrentLease.of(name)).isSameAs(outer);
                assertThat(CurrentLease.of(other).isValid() && isLocked(redis, other))
                        .isTrue();
                return assertThatThrownBy(CurrentLease::get).hasMessageContaining("CurrentLease.of");
            });
            assertThat(isLocked(redis, other)).isFalse();
            assertThat(isLocked(redis, name)).isTrue();
            return assertThat(CurrentLease.get()).isSameAs(outer);
        });
        assertThatThrownBy(CurrentLease::get).hasMessageContaining("No @Locked method");
    }

    @Test
    void aLostLeaseIsNotReenteredAndItsCallerIsTold() {
        AtomicBoolean ran = new AtomicBoolean();
        assertThatThrownBy(() -> shop.unchecked(name, () -> {
                    loseTheLease();
                    return assertThatThrownBy(() -> shop.unchecked(name, () -> ran.getAndSet(true)))
                            .isInstanceOf(LeaseLostException.class);
                }))
                .isInstanceOf(LeaseLostException.class);
        assertThat(ran).isFalse();
    }

    @Test
    void theCallerSeesTheMethodsExceptionAndNotTheReleases() {
        IOException own = new IOException();
        assertThatThrownBy(() -> shop.locked(name, () -> {
                    loseTheLease();
                    throw own;
                }))
                .isSameAs(own);
        assertThat(own.getSuppressed()).singleElement().isInstanceOf(LeaseLostException.class);
    }

    @Test
    void aBusyLockThrowsOrSkips() throws Exception {
        try (Lease another = takenByAnother()) {
            assertThatThrownBy(() -> shop.impatient(name, () -> "ran"))
                    .isInstanceOf(LockTimeoutException.class)
                    .hasMessageContaining(name);
            assertThat(shop.skipping(name, () -> "ran")).isEmpty();
            assertThat(shop.ran(name)).isFalse();
            assertThat(shop.later(name, CompletableFuture::new)).isCompletedExceptionally();
            assertThatThrownBy(() -> shop.skipping(name + "-free", () -> shop.impatient(name, () -> "ran")))
                    .as("a nested call's timeout is no skip")
                    .isInstanceOf(LockTimeoutException.class);
        }
        assertThat(shop.skipping(name, () -> "ran")).contains("ran");
    }

    @Test
    void aFixedLeaseHasItsOwnLength() {
        assertThat(Long.parseLong(shop.fixed(name, () -> redis.call("TTL", "lock:" + name))))
                .isBetween(3500L, 3600L);
    }

    @Test
    void anInterruptEndsTheWaitAndIsNotSwallowed() {
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> shop.unchecked(name, () -> "ran")).isInstanceOf(LatchkeyException.class);
        assertThatThrownBy(() -> shop.locked(name, () -> "ran")).isInstanceOf(InterruptedException.class);
    }

    @Test
    void aFutureKeepsTheLockEvenFromItsOwnThreadAndFreesItBeforeItsCallerHears() {
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> result =
                shop.later(name, () -> work).thenApply(value -> value + " " + isLocked(redis, name));
        assertThatThrownBy(() -> shop.impatient(name, () -> "ran")).isInstanceOf(LockTimeoutException.class);
        work.complete("locked:");
        assertThat(result).succeedsWithin(PATIENCE).isEqualTo("locked: false");
    }

    @Test
    void aNestedFutureOutlivesTheCallThatItReentered() {
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> result = shop.unchecked(name, () -> List.of(shop.later(name, () -> work)))
                .get(0);
        assertThat(isLocked(redis, name)).isTrue();
        work.complete("done");
        assertThat(result).succeedsWithin(PATIENCE);
    }

    @Test
    void cancellingTheResultDoesNotUnlockWorkThatGoesOn() {
        CompletableFuture<String> work = new CompletableFuture<>();
        shop.later(name, () -> work).cancel(true);
        assertThatThrownBy(() -> shop.impatient(name, () -> "ran")).isInstanceOf(LockTimeoutException.class);
        work.complete("done");
        until(() -> !isLocked(redis, name));
    }

    @Test
    void aFutureFailsWithItsOwnExceptionOrElseWithTheLoss() {
        IOException own = new IOException();
        for (boolean fails : List.of(true, false)) {
            CompletableFuture<String> work = new CompletableFuture<>();
            CompletableFuture<String> result = shop.later(name, () -> {
                loseTheLease();
                return work.thenApply(String::strip);
            });
            assertThat(fails ? work.completeExceptionally(own) : work.complete("done"))
                    .isTrue();
            assertThatThrownBy(result::join).cause().isInstanceOf(fails ? IOException.class : LeaseLostException.class);
        }
        assertThat(own.getSuppressed()).hasExactlyElementsOfTypes(LeaseLostException.class);
    }

    @Test
    void aStageThatOffersNothingOfAFutureFreesTheLock() {
        assertThat(shop.staged(name, CompletableFuture.completedStage("done"))).isCompletedWithValue("done");

        CompletableFuture<String> work = new CompletableFuture<>();
        CompletionStage<String> result = shop.staged(name, work.minimalCompletionStage());
        assertThat(isLocked(redis, name)).isTrue();
        work.complete("done");
        assertThat(result).succeedsWithin(PATIENCE).isEqualTo("done");
    }

    @Test
    void anAsyncMethodLocksOnTheThreadThatRunsIt() throws Exception {
        CompletableFuture<Boolean> result;
        try (Lease another = takenByAnother()) {
            result = shop.async(name);
        }
        assertThat(result).succeedsWithin(PATIENCE).isEqualTo(true);
    }
}

package dev.latchkey.spring.locked;

import static dev.latchkey.spring.StarterFixture.PATIENCE;
import static dev.latchkey.spring.StarterFixture.isLocked;
import static dev.latchkey.spring.StarterFixture.lose;
import static dev.latchkey.spring.StarterFixture.start;
import static dev.latchkey.spring.StarterFixture.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.LeaseLostException;
import dev.latchkey.lock.LockTimeoutException;
import dev.latchkey.lock.Locks;
import dev.latchkey.spring.CurrentLease;
import dev.latchkey.spring.Locked;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

class ReactiveLockedTest {
    @AutoClose
    private static final LocalRedis redis = LocalRedis.start();

    private static final ConnectionFactory DATABASE =
            ConnectionFactories.get("r2dbc:h2:mem:///reactive?options=DB_CLOSE_DELAY=-1");
    private static final DatabaseClient SQL = DatabaseClient.create(DATABASE);

    private static ConfigurableApplicationContext context;
    private static Shop shop;

    private final String name = UUID.randomUUID().toString();

    static class Shop {
        @Locked("#name")
        <T> Mono<T> mono(String name, Supplier<Mono<T>> work) {
            return work.get();
        }

        @Locked("#name")
        <T> Flux<T> flux(String name, Flux<T> work) {
            return work;
        }

        @Locked(value = "#name", whenBusy = Locked.WhenBusy.SKIP)
        Mono<Lease> skipping(String name) {
            return Mono.just(CurrentLease.get());
        }

        @Locked(value = "#name", waitFor = "0")
        Lease blocking(String name) {
            return CurrentLease.get();
        }

        @Locked("#name")
        @Cacheable(cacheNames = "one", sync = true)
        Mono<Boolean> cachedMono(String name) {
            return Mono.just(CurrentLease.get().isValid());
        }

        @Locked("#name")
        @Cacheable("many")
        Flux<Boolean> cachedFlux(String name, Flux<Boolean> work) {
            return work;
        }

        @Locked("#name")
        @Transactional
        <T> Mono<T> transactional(String name, Supplier<Mono<T>> work) {
            return work.get();
        }
    }

    @Aspect
    static class Audit {
        /** An aspect looks for the call on its thread, which here is not the caller's. */
        @Before("@annotation(dev.latchkey.spring.Locked)")
        void before(JoinPoint call) {
            assertThat(call.getArgs()).isNotEmpty();
        }
    }

    @Import({Shop.class, Audit.class})
    @EnableCaching
    static class Beans {
        @Bean
        CacheManager caches() {
            return new ConcurrentMapCacheManager();
        }

        @Bean
        R2dbcTransactionManager transactionManager() {
            return new R2dbcTransactionManager(DATABASE);
        }
    }

    @BeforeAll
    static void startShop() {
        context = start(redis, Beans.class, "latchkey.default-wait=30s");
        shop = context.getBean(Shop.class);
        SQL.sql("CREATE TABLE sold (name VARCHAR(99))").then().block();
    }

    @AfterAll
    static void stopShop() {
        context.close();
    }

    @AfterEach
    void nothingIsLeftLocked() {
        until(() -> !isLocked(redis, name));
    }

    private Mono<Void> sell() {
        return SQL.sql("INSERT INTO sold VALUES (:name)").bind("name", name).then();
    }

    private long sold() {
        return SQL.sql("SELECT COUNT(*) FROM sold WHERE name = :name")
                .bind("name", name)
                .mapValue(Long.class)
                .one()
                .block();
    }

    private Mono<Void> losing(Lease lease) {
        return Mono.fromRunnable(() -> lose(context, name, lease));
    }

    private void assertBusy() {
        assertThat(context.getBean(Locks.class).lock(name).acquireAsync(Duration.ofMillis(100)))
                .failsWithin(PATIENCE)
                .withThrowableThat()
                .withCauseInstanceOf(LockTimeoutException.class);
    }

    @Test
    void eachSubscriptionLocksUntilItsMonoCompletes() {
        Sinks.One<String> work = Sinks.one();
        AtomicInteger calls = new AtomicInteger();
        Mono<String> mono = shop.mono(name, () -> {
                    assertThat(isLocked(redis, name)).isTrue();
                    calls.incrementAndGet();
                    return work.asMono();
                })
                .map(value -> value + isLocked(redis, name));
        assertThat(isLocked(redis, name)).isFalse();

        CompletableFuture<String> first = mono.toFuture();
        until(() -> calls.get() == 1);
        assertBusy();
        assertThat(shop.skipping(name).blockOptional(PATIENCE)).isEmpty();
        work.tryEmitValue("locked: ").orThrow();
        assertThat(first).succeedsWithin(PATIENCE).isEqualTo("locked: false");
        assertThat(mono.block(PATIENCE)).isEqualTo("locked: false");
        assertThat(calls).hasValue(2);
    }

    @Test
    void aFluxIsLockedToItsEnd() {
        assertThat(shop.flux(name, Flux.range(0, 3).map(i -> isLocked(redis, name)))
                        .collectList()
                        .block(PATIENCE))
                .containsExactly(true, true, true);
        assertThat(isLocked(redis, name)).isFalse();
    }

    @Test
    void subscribersOnANonBlockingThreadExcludeEachOtherAndCancellingLeaksNothing() {
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger overlaps = new AtomicInteger();
        Mono<Integer> work = shop.mono(
                name,
                () -> Mono.fromCallable(() -> {
                    overlaps.addAndGet(inside.getAndIncrement());
                    LockSupport.parkNanos(100_000);
                    return inside.decrementAndGet();
                }));
        long finished = Flux.range(0, 600)
                .flatMap(
                        i -> i % 2 == 0
                                ? work
                                : work.timeout(Duration.ofNanos(i * 20_000L), Mono.empty())
                                        .then(Mono.empty()),
                        16)
                .subscribeOn(Schedulers.parallel())
                .count()
                .block(PATIENCE);
        assertThat(finished).isEqualTo(300);
        assertThat(overlaps).hasValue(0);
    }

    @Test
    void cancellingWithdrawsTheWaitOrFreesTheLock() throws Exception {
        AtomicInteger calls = new AtomicInteger();
        Mono<Object> endless = shop.mono(name, () -> Mono.never().doOnSubscribe(any -> calls.incrementAndGet()));
        Disposable holder = endless.subscribe();
        until(() -> calls.get() == 1);
        endless.subscribe().dispose();
        holder.dispose();
        context.getBean(Locks.class).lock(name).acquire(PATIENCE).close();
        assertThat(calls).hasValue(1);
    }

    @Test
    void cancellingDoesNotUnlockCodeThatIsStillRunning() throws Exception {
        CompletableFuture<String> started = new CompletableFuture<>();
        CompletableFuture<String> mayEnd = new CompletableFuture<>();
        // A lock that is there at once would run the body on this thread.
        Lease first = context.getBean(Locks.class).lock(name).acquire(PATIENCE);
        Disposable subscription = shop.mono(
                        name, () -> Mono.fromCallable(() -> started.complete("") ? mayEnd.join() : ""))
                .subscribe();
        first.close();
        assertThat(started).succeedsWithin(PATIENCE);
        subscription.dispose();
        assertBusy();
        mayEnd.complete("");
    }

    @Test
    void cancellingDoesNotUnlockATransactionThatIsStillCommitting() {
        Sinks.Empty<Void> mayCommit = Sinks.empty();
        TransactionSynchronization slow = new TransactionSynchronization() {
            @Override
            public Mono<Void> beforeCompletion() {
                return mayCommit.asMono();
            }
        };
        Disposable subscription = shop.transactional(
                        name,
                        () -> TransactionSynchronizationManager.forCurrentTransaction()
                                .doOnNext(transaction -> transaction.registerSynchronization(slow))
                                .then(sell()))
                .subscribe();
        until(() -> mayCommit.currentSubscriberCount() == 1);
        subscription.dispose();
        assertBusy();
        mayCommit.tryEmitEmpty().orThrow();
        until(() -> !isLocked(redis, name));
        assertThat(sold()).isOne();
    }

    @Test
    void nestedCallsReenterOnAnyThread() {
        assertThat(shop.mono(name, () -> {
                            Lease outer = CurrentLease.get();
                            assertThat(shop.blocking(name)).isSameAs(outer);
                            return Mono.delay(Duration.ofMillis(1))
                                    .then(shop.skipping(name))
                                    .map(outer::equals);
                        })
                        .block(PATIENCE))
                .isTrue();
    }

    /** A cache subscribes by itself, without the caller's context. */
    @Test
    void aCachedMethodRunsUnderItsLockAndNestedCallsReenter() {
        assertThat(shop.cachedMono(name).block(PATIENCE)).isTrue();
        Flux<Boolean> nested = shop.skipping(name).map(Lease::isValid).flux();
        assertThat(shop.cachedFlux(name, nested).collectList().block(PATIENCE)).containsExactly(true);
    }

    @Test
    void cancellingDoesNotUnlockWorkThatACacheStillReads() {
        Sinks.One<Boolean> rest = Sinks.one();
        assertThat(shop.cachedFlux(name, Flux.just(true).concatWith(rest.asMono()))
                        .blockFirst(PATIENCE))
                .isTrue();
        until(() -> rest.currentSubscriberCount() == 1);
        assertBusy();
        rest.tryEmitEmpty().orThrow();
    }

    @Test
    void theSubscriberSeesTheMethodsErrorOrElseTheLoss() {
        ArithmeticException own = new ArithmeticException();
        assertThatThrownBy(() -> shop.mono(
                                name, () -> losing(CurrentLease.get()).then(Mono.error(own)))
                        .block(PATIENCE))
                .isSameAs(own);
        assertThatThrownBy(() -> shop.mono(
                                name, () -> losing(CurrentLease.get()).thenReturn("done"))
                        .block(PATIENCE))
                .isInstanceOf(LeaseLostException.class);
        assertThatThrownBy(() -> shop.mono(name, () -> {
                            throw own;
                        })
                        .block(PATIENCE))
                .isSameAs(own);
        assertThat(isLocked(redis, name)).isFalse();
    }

    @Test
    void aLostLeaseRollsBackTheMethodsTransaction() {
        assertThatThrownBy(() -> shop.transactional(name, () -> sell().then(losing(CurrentLease.get())))
                        .block(PATIENCE))
                .isInstanceOf(LeaseLostException.class);
        assertThat(sold()).isZero();
        shop.transactional(name, this::sell).block(PATIENCE);
        assertThat(sold()).isOne();
    }

    @Test
    void aTransactionAroundTheCallKeepsTheLockAndRollsBackWithoutIt() {
        TransactionalOperator transaction =
                TransactionalOperator.create(context.getBean(R2dbcTransactionManager.class));
        Mono<Boolean> twice = shop.skipping(name)
                .flatMap(first -> shop.skipping(name).map(second -> first.equals(second) && isLocked(redis, name)));
        assertThat(transaction.transactional(twice).block(PATIENCE)).isTrue();
        assertThat(isLocked(redis, name)).isFalse();

        Mono<Void> lost = sell().then(shop.skipping(name)).flatMap(this::losing);
        assertThatThrownBy(() -> transaction.transactional(lost).block(PATIENCE))
                .isInstanceOf(LeaseLostException.class);
        assertThat(sold()).isZero();
    }
}

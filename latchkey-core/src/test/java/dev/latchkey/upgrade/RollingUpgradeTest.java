package dev.latchkey.upgrade;

import static dev.latchkey.upgrade.Shop.BOOT;
import static dev.latchkey.upgrade.Shop.SALE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.latchkey.Latchkey;
import dev.latchkey.lock.DetachedLease;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Lease;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.TestDatabase;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StockLevel;
import dev.latchkey.stock.StoredSale;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.SingleServerFixture;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A server on the last release and one on the present code share a Redis and a database. */
@Tag("full")
class RollingUpgradeTest extends SingleServerFixture {
    private static Release release;

    private final Shop old = closeLater(release.connect(redis.url()));
    private final Shop present = closeLater(new LatchkeyShop(redis.url()));
    private final Sale sale = connect(redis.url()).sale(SALE);
    private final StoredSale stored = new StoredSale(redis, SALE);

    RollingUpgradeTest() throws ReflectiveOperationException {}

    @BeforeAll
    @Timeout(600)
    static void buildTheRelease() throws Exception {
        release = Release.build();
    }

    @AfterAll
    static void closeTheRelease() throws Exception {
        if (release != null) {
            release.close();
        }
    }

    @Test
    void aSaleWrittenByTheReleaseOpensWholeAndTheReleaseCanStillReadIt() {
        old.open(10);
        old.trade();
        List<String> written = old.describe();
        assertThat(redis.call("HGET", stored.key("meta"), "format")).isEmpty();

        assertThat(present.describe()).isEqualTo(written).contains("CONSISTENT");

        assertThat(sale.stock(BOOT)).isEqualTo(new StockLevel(BOOT, 15, 12, 1, 2));
        assertThat(sale.adjust("delivery", BOOT, 5).repeat()).isTrue();
        assertThat(present.buy("fourth", "ann")).isEqualTo("ACCEPTED");
        assertThat(present.buy("fifth", "ann")).isEqualTo("BUYER_LIMIT");
        assertThat(present.settle("confirm", "held")).isEqualTo("ACCEPTED");
        assertThat(old.describe()).isEqualTo(present.describe());
    }

    @Test
    void aSaleOfTheReleaseGetsNoPacksSoItCanStillReadARush() {
        old.open(200);

        IntStream.range(0, 200)
                .mapToObj(i -> sale.buyAsync(Order.of("o" + i, "b" + i, BOOT, 1)))
                .toList()
                .forEach(CompletableFuture::join);

        assertThat(old.describe()).isEqualTo(present.describe()).contains("CONSISTENT");
    }

    /** With one SKU the reader checks all of them, and with a thousand it follows the events. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1_000})
    void soldOutSkusAndAcceptedOrdersAreRightAlthoughTheReleaseKeepsNoIndex(int otherSkus) {
        present.open(3);
        sale.load(IntStream.range(0, otherSkus).boxed().collect(Collectors.toMap(n -> "sku" + n, n -> 1L)));
        assertThat(sale.soldOutCount()).isZero();

        List.of("a", "b", "c").forEach(id -> old.buy(id, id));
        assertThat(sale.soldOut(Page.FIRST, 10).items()).map(StockLevel::sku).containsExactly(BOOT);
        old.settle("refund", "a");
        assertThat(sale.soldOutCount()).isZero();
        sale.reserve(Order.of("d", "dan", BOOT, 1), Duration.ofHours(1));
        assertThat(sale.soldOutCount()).isOne();
        List.of("d", "unknown 1", "unknown 2", "unknown 3", "unknown 4").forEach(id -> old.settle("cancel", id));
        assertThat(sale.soldOutCount()).isZero();
        old.buy("e", "eve");
        assertThat(sale.soldOutCount()).isOne();
        old.trade();

        assertThat(sale.soldOutCount()).isZero();
        assertThat(sale.tally().accepted()).isEqualTo(5);
    }

    /** Both try every id, so they also repeat each other's orders. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void bothSellOneSaleTogetherAndExactlyTheStockGoes(boolean createdByTheRelease) throws Exception {
        (createdByTheRelease ? old : present).open(200);
        Set<String> sold = ConcurrentHashMap.newKeySet();
        AtomicInteger threads = new AtomicInteger();

        Background.runOnThreads(8, () -> {
            int thread = threads.getAndIncrement();
            Shop shop = thread % 2 == 0 ? old : present;
            for (int i = 0; i < 100; i++) {
                String id = i % 2 == 0 ? "shared " + i : thread + " " + i;
                String status = shop.buy(id, id);
                assertThat(status).isIn("ACCEPTED", "SOLD_OUT");
                if (status.equals("ACCEPTED")) {
                    sold.add(id);
                }
            }
        });

        assertThat(sold).hasSize(200);
        assertThat(sale.stock(BOOT)).isEqualTo(new StockLevel(BOOT, 200, 0, 0, 200));
        assertThat(present.describe()).contains("CONSISTENT");
        if (createdByTheRelease) {
            assertThat(old.describe()).isEqualTo(present.describe());
        }
    }

    @Test
    void theReleaseTakesNoOrderOnASuspendedSaleAndSellsAgainAfterItsRecovery() throws Exception {
        TestDatabase database = closeLater(TestDatabase.h2());
        SqlLedger ledger = database.newLedger();
        old.open(10);
        old.trade();
        stored.save();
        old.buy("lost", "bob");
        ledger.catchUp(sale);
        stored.goBack();
        assertThat(sale.info().status()).isEqualTo(SaleStatus.SUSPENDED);

        assertThatThrownBy(old::resume).hasMessageContaining("SUSPENDED");
        assertThat(old.buy("new", "cy")).isEqualTo("NOT_OPEN");
        assertThat(old.settle("confirm", "held")).isEqualTo("ACCEPTED");
        assertThat(old.settle("refund", "sold")).isEqualTo("ACCEPTED");

        assertThat(ledger.recover(sale).displaced()).isEmpty();
        sale.resume();
        assertThat(old.buy("new", "cy")).isEqualTo("ACCEPTED");
        assertThat(sale.stock(BOOT)).isEqualTo(new StockLevel(BOOT, 15, 11, 0, 4));
        assertThat(ledger.compare(sale).consistent()).isTrue();
    }

    @ParameterizedTest
    @FieldSource("dev.latchkey.stock.StoredSale#PARTS")
    void theReleaseWritesNothingToASaleThatIsSuspendedForAMissingKey(String part) {
        old.open(10);
        old.trade();
        assertThat(sale.info().status()).isEqualTo(SaleStatus.OPEN);
        stored.lose(List.of(part));
        assertThat(sale.info().status()).isEqualTo(SaleStatus.SUSPENDED);
        String changes = redis.info("persistence").get("rdb_changes_since_last_save");

        assertThat(List.of(
                        catchThrowable(() -> old.buy("sold", "ann")),
                        catchThrowable(() -> old.settle("confirm", "held")),
                        catchThrowable(() -> old.settle("cancel", "unknown"))))
                .allMatch(failure -> failure.getClass().getSimpleName().equals("NoSuchSaleException"));

        assertThat(redis.info("persistence")).containsEntry("rdb_changes_since_last_save", changes);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSaleThatTheReleaseCreatesAgainIsSuspendedAfterALossButNotAfterAPurge(boolean lost) {
        old.open(10);
        sale.end();
        if (lost) {
            stored.loseAll();
        } else {
            sale.purge();
        }
        assertThatThrownBy(sale::info).isInstanceOf(NoSuchSaleException.class);

        old.open(10);

        Sale view = lost ? connect(redis.url()).sale(SALE) : sale;
        assertThat(view.info().status()).isEqualTo(lost ? SaleStatus.SUSPENDED : SaleStatus.OPEN);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSaleThatTheReleasePurgesIsNotLost(boolean endedByTheRelease) throws Exception {
        SqlLedger ledger = closeLater(TestDatabase.h2()).newLedger();
        Latchkey witness = connect(redis.url());
        old.open(1);
        present.buy("last", "ann");
        (endedByTheRelease ? old : present).end();
        ledger.catchUp(witness.sale(SALE));

        old.purge();

        assertThat(witness.lostSales()).isEmpty();
        assertThat(ledger.status(sale).state()).isEqualTo(LedgerStatus.State.PURGED);
        assertThat(redis.call("KEYS", "*:sale:*")).isEmpty();
        assertThat(ledger.setAsidePurged(sale)).isPresent();
        present.open(1);
        assertThat(present.buy("next", "ann")).isEqualTo("ACCEPTED");
    }

    @Test
    void aSaleThatTheReleasePurgesAndAtOnceCreatesAgainIsOpenAndItsOwnLossIsNoticed() {
        old.open(10);
        old.trade();
        sale.end();
        old.purge();
        old.open(10);

        assertThat(sale.info().status()).isEqualTo(SaleStatus.OPEN);

        stored.lose(List.of("meta", "levels", "skus", "events"));
        assertThatThrownBy(sale::info).isInstanceOf(NoSuchSaleException.class);
        old.open(10);
        assertThat(sale.info().status()).isEqualTo(SaleStatus.SUSPENDED);
    }

    @Test
    void theReleasesLedgerRowsGoOnAfterTheMigrationUnderEitherVersion() throws Exception {
        TestDatabase database = closeLater(TestDatabase.h2());
        old.open(10);
        old.trade();
        old.record(database.source());
        assertThat(database.rows("SELECT MAX(version) FROM latchkey_schema")).containsExactly("2");

        present.settle("confirm", "held");
        present.record(database.source());
        present.buy("later", "bob");
        old.record(database.source());

        assertThat(database.rows("SELECT MAX(version) FROM latchkey_schema")).containsExactly("4");
        SqlLedger ledger = SqlLedger.on(database.source());
        assertThat(ledger.status(sale))
                .extracting(LedgerStatus::state, LedgerStatus::lag, LedgerStatus::refused)
                .containsExactly(LedgerStatus.State.OK, 0L, 0L);
        assertThat(database.rows("SELECT total, held, sold FROM latchkey_levels"))
                .containsExactly("15|0|4");
        List<String> before = present.describe();
        stored.loseAll();
        assertThat(ledger.recover(sale).fromLedger()).isEqualTo(7);
        assertThat(old.describe()).isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"noeviction", "volatile-lru"})
    void locksExcludeEachOtherBothWaysAndTokensRise(String policy) {
        redis.call("CONFIG", "SET", "maxmemory", "100mb");
        redis.call("CONFIG", "SET", "maxmemory-policy", policy);
        Shop upgraded = closeLater(new LatchkeyShop(redis.url()));
        long lastToken = 0;
        for (List<Shop> turn : List.of(List.of(old, upgraded), List.of(upgraded, old), List.of(old, upgraded))) {
            Shop.Held held = turn.get(0).tryLock(name).orElseThrow();

            assertThat(turn.get(1).tryLock(name)).isEmpty();

            assertThat(held.token()).isGreaterThan(lastToken);
            lastToken = held.token();
            held.release().run();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"noeviction", "volatile-lru"})
    void readersAndTheReleaseExcludeEachOtherAndTokensRise(String policy) throws Exception {
        redis.call("CONFIG", "SET", "maxmemory", "100mb");
        redis.call("CONFIG", "SET", "maxmemory-policy", policy);
        DistributedLock read = newClientsReadWriteLock().readLock();
        Shop.Held before = old.tryLock(name).orElseThrow();
        assertThat(read.tryAcquire()).isEmpty();
        before.release().run();

        List<Lease> readers = List.of(read.acquire(PATIENCE), read.acquire(PATIENCE));
        for (Lease reader : readers) {
            assertThat(old.tryLock(name)).isEmpty();
            reader.close();
        }
        Shop.Held after = old.tryLock(name).orElseThrow();
        after.release().run();
        assertThat(readers).allMatch(reader -> before.token() < reader.token() && reader.token() < after.token());
    }

    @Test
    void detachedLeasesAndTheReleaseStandInOneQueueAndTokensRise() throws Exception {
        Shop.Held first = old.tryLock(name).orElseThrow();
        DetachedLease lease = newLatchkey().detachedLease(name, name);
        CompletableFuture<DetachedLease.Grant> second = lease.acquireAsync(PATIENCE.multipliedBy(4), PATIENCE);
        awaitQueued(1);
        CompletableFuture<Shop.Held> third =
                closeLater(release.connect(redis.url())).awaitLock(name, PATIENCE);
        awaitQueued(2);

        first.release().run();
        assertThat(resultOf(second).token()).isGreaterThan(first.token());
        assertThat(third).isNotDone();
        lease.release();

        assertThat(resultOf(third).token()).isGreaterThan(resultOf(second).token());
        resultOf(third).release().run();
    }

    @Test
    void readersAndTheReleaseStandInOneQueueAndWakeEachOther() throws Exception {
        DistributedLock read = newClientsReadWriteLock().readLock();
        DistributedLock otherRead = newClientsReadWriteLock().readLock();
        int rounds = 20;
        Duration taken = runningTimeOf(() -> {
            List<Lease> readers = List.of(read.acquire(PATIENCE));
            for (int round = 0; round < rounds; round++) {
                CompletableFuture<Shop.Held> writer = old.awaitLock(name, PATIENCE);
                awaitQueued(1);
                List<CompletableFuture<Lease>> behind =
                        List.of(read.acquireAsync(PATIENCE), otherRead.acquireAsync(PATIENCE));
                awaitQueued(3);
                readers.forEach(Lease::close);
                Shop.Held held = resultOf(writer);
                assertThat(behind).noneMatch(Future::isDone);
                held.release().run();
                readers = resultsOf(behind);
            }
        });
        assertThat(taken).isLessThan(POLL_OF_A_WAITER.multipliedBy(rounds).dividedBy(2));
    }
}

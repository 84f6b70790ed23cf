package dev.latchkey.sql;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.internal.stock.RedisSale;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** That a fault leaves no sale waiting for its turn. In a crowd, a turn outlasts the test's patience. */
@Tag("full")
@Execution(CONCURRENT)
class WakingTest extends SqlFixture {
    private static final int CROWD = 2_000;

    private final Queue<SaleEvent> seen = new ConcurrentLinkedQueue<>();

    WakingTest() {
        super(Dialect.H2);
    }

    @Test
    void aHintWhoseCheckFailsIsNotForgotten() {
        buy("sold");
        sale.end();
        consumeInACrowd(connect(urlOfUser("secret", "~*", "&*", "+@all")));

        redis.call("ACL", "SETUSER", "shop", "-evalsha");
        sale.refund("sold");
        eventually(() -> assertThat(refusals()).isGreaterThan(20));
        redis.call("ACL", "SETUSER", "shop", "+evalsha");

        eventually(() -> assertThat(seen).hasAtLeastOneElementOfType(SaleEvent.Refunded.class));
    }

    @Test
    void aSubscriberThatIsBackAtOnceMakesUpForWhatItMissed() {
        Sale silent = connect(urlOfUser("secret", "~*", "+@all")).sale(name);
        IntStream.range(0, 3).forEach(n -> buy("order " + n));
        sale.end();
        consumeInACrowd(
                closeLater(Latchkey.builder(redis.url()).timeout(ofMillis(240)).connectLazily()));

        for (int n = 0; n < 3; n++) {
            int before = seen.size();
            silent.refund("order " + n);
            redis.call("CLIENT", "KILL", "TYPE", "pubsub");
            eventually(() -> assertThat(seen).hasSize(before + 1));
            awaitRest(redis);
        }
    }

    @Test
    void aHoldThatFallsDueInAGraceExpiresAfterIt() {
        LocalRedis durable = startDurable();
        Latchkey server = connect(durable.url());
        IntStream.range(0, CROWD)
                .parallel()
                .forEach(n -> RedisSale.of(server.createSale("open " + n, SaleRules.none()))
                        .watch(() -> {}));
        Sale held = server.createSale(name, SaleRules.none());
        held.load(Map.of("boot", 1L));
        closeLater(held.consume("mail", seen::add));
        awaitRest(durable);

        held.reserve(boots("held", 1), ofSeconds(2));
        durable.restart();

        eventually(() -> assertThat(seen).hasAtLeastOneElementOfType(SaleEvent.Expired.class));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLedgerThatAloneKnowsMoreSpeaksForAllItsSalesBeforeItStepsThroughThem(boolean wasRunning) throws Exception {
        LocalRedis durable = startDurable();
        Latchkey server = connect(durable.url());
        IntStream.range(0, 60).forEach(n -> ledger.catchUp(server.createSale("ahead " + n, SaleRules.none())));
        ledger.catchUp(server.createSale("sound", SaleRules.none()));
        Sale reused = server.createSale("reused", SaleRules.none());
        reused.end();
        ledger.catchUp(reused);
        reused.purge();
        durable.call("DEL", durable.call("KEYS", "*:gone:reused")); // As after 30 days.
        server.close();
        Latchkey operator = connect(durable.url());
        operator.createSale("reused", SaleRules.none());
        FaultProxy slow = closeLater(FaultProxy.to(durable.port()));
        Latchkey distant = connect(slow.url());
        if (wasRunning) {
            closeLater(ledger.followAll(distant));
            awaitRest(durable);
        }
        slow.delay(ofMillis(20));
        database.execute("UPDATE latchkey_sales SET last_event_id = '9999999999999-0' WHERE name LIKE 'ahead %'");

        if (wasRunning) {
            durable.restart();
        } else {
            durable.call("CONFIG", "RESETSTAT");
            closeLater(ledger.followAll(distant));
        }

        eventually(() -> assertThat(operator.suspendedSales()).hasSize(60).doesNotContainKeys("sound", "reused"));
        assertThat(QuietSalesTest.calls(durable, "xinfo"))
                .as("at least one for each step")
                .isLessThan(30);
    }

    private LocalRedis startDurable() {
        return closeLater(LocalRedis.builder().config("appendonly", "yes").start());
    }

    private void consumeInACrowd(Latchkey server) {
        AtomicInteger checked = new AtomicInteger();
        IntStream.range(0, CROWD)
                .forEach(n -> RedisSale.of(server.sale("absent " + n)).watch(checked::incrementAndGet));
        eventually(() -> assertThat(checked).hasValueGreaterThanOrEqualTo(CROWD));
        Sale watched = server.sale(name);
        // One test needs a short timeout, which a busy machine can miss.
        eventually(() -> assertThatCode(() -> closeLater(watched.consume("mail", seen::add)))
                .doesNotThrowAnyException());
        eventually(() -> assertThat(seen).hasSize((int) sale.info().events()));
        awaitRest(redis);
    }

    /** Waits until only the checks in turn are left. */
    private static void awaitRest(LocalRedis server) {
        eventually(() -> {
            server.call("CONFIG", "RESETSTAT");
            await().pollDelay(ofMillis(300)).until(() -> true);
            assertThat(QuietSalesTest.calls(server, "evalsha")).isBetween(5L, 40L);
        });
    }

    private long refusals() {
        return Long.parseLong(redis.info("errorstats")
                .getOrDefault("errorstat_NOPERM", "count=0")
                .split("[=,]", -1)[1]);
    }
}

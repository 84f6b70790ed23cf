package dev.latchkey.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.SaleRules;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Execution(CONCURRENT)
class HeldLocksTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    @AutoClose
    private final LocalRedis redis = LocalRedis.start();

    @AutoClose
    private final Latchkey operator = Latchkey.connect(redis.url());

    @AutoClose
    private final Latchkey shop = Latchkey.connect(redis.url());

    @Test
    void showsTheHolderItsTimeAndTheLivingWaiters() {
        hold(shop, "boots");
        var unused = operator.lock("boots").acquireAsync(PATIENCE);
        await().atMost(PATIENCE).until(() -> !redis.call("KEYS", "*:queue:*").isEmpty());
        redis.call("ZADD", redis.call("KEYS", "*:queue:*"), "1", "latchkey:dead:1:1@gone");

        String process = ProcessHandle.current().pid() + "@";
        assertThat(operator.heldLocks(10)).singleElement().satisfies(lock -> {
            assertThat(lock.name()).isEqualTo("boots");
            assertThat(lock.holder()).isEqualTo(redis.call("GET", "lock:boots"));
            assertThat(lock.timeLeft().orElseThrow()).isBetween(Duration.ofSeconds(1), Duration.ofSeconds(30));
            assertThat(lock.waiters()).singleElement().asString().contains(process);
        });
        assertThat(operator.heldLock("hats")).isEmpty();
    }

    @Test
    void showsOtherProgramsKeysUnderThePrefix() {
        redis.call("SET", "lock:recipe", "id\n1", "NX");
        redis.call("RPUSH", "lock:list", "x");

        assertThat(operator.heldLocks(10))
                .extracting(HeldLock::holder)
                .containsExactly("another program (a key of type list)", "another program (id?1)");
        assertThat(operator.heldLock("recipe").orElseThrow().timeLeft()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a*", "a?", "[ab]", "a\\", "a%", "latchkey:", "{é}"})
    void takesThePrefixLiterally(String prefix) {
        redis.call("SET", "ab:other", "x");
        try (Latchkey client = Latchkey.builder(redis.url()).keyPrefix(prefix).connect()) {
            hold(client, "mine");
            redis.call("SET", "abmine2", "x");
            assertThat(names(client)).containsExactly("mine");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void withoutAPrefixOtherDataIsNotShown(boolean redisson) {
        shop.createSale("drop", SaleRules.none()).load(Map.of("BOOT", 1L));
        redis.call("SET", "session", "secret", "EX", "600");
        redis.call("HSET", "cart", "mode", "gift");
        redis.call("EXPIRE", "cart", "600");
        redis.call("SET", "awaited", "recipe", "EX", "600");
        redis.call("HSET", "theirs", "0b1e7c3a-51d2-4c6f-9a44-7f00e1d2c3b4:57", "1");
        redis.call("EXPIRE", "theirs", "600");
        try (Latchkey client = Latchkey.builder(redis.url())
                .keyPrefix("")
                .redissonCompatible(redisson)
                .connect()) {
            hold(client, "mine");
            assertThat(names(client)).containsExactly("mine", "theirs");

            var unused = client.lock("awaited").acquireAsync(PATIENCE);
            await().atMost(PATIENCE).until(() -> names(client).equals(List.of("awaited", "mine", "theirs")));
        }
    }

    @Test
    void withoutAPrefixKeysThatTheUserMayNotReadArePassedOver() {
        redis.call("ACL", "SETUSER", "shop", "on", ">password", "~order:*", "~latchkey:*", "allchannels", "+@all");
        redis.call("SET", "session", "secret");
        try (Latchkey client = Latchkey.builder(asShop()).keyPrefix("").connect()) {
            hold(client, "order:1");
            assertThat(names(client)).containsExactly("order:1");

            redis.call("ACL", "SETUSER", "shop", "-type");
            assertThatThrownBy(() -> names(client)).isInstanceOf(LatchkeyException.class);
        }
    }

    @Test
    void aRefusedScanIsAnErrorThatSaysWhatToDo() {
        redis.call("ACL", "SETUSER", "shop", "on", ">password", "allkeys", "allchannels", "+@all", "-scan");
        try (Latchkey client = Latchkey.connect(asShop())) {
            hold(client, "boots");
            assertThatThrownBy(() -> names(client))
                    .isInstanceOf(LatchkeyException.class)
                    .hasMessageContainingAll("refused SCAN", "+scan");
            assertThat(client.heldLock("boots")).isPresent();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"noeviction", "volatile-lru"})
    void aFullServerThatDeniesClusterIsListedWithoutAWrite(String policy) {
        redis.call("ACL", "SETUSER", "shop", "on", ">password", "allkeys", "allchannels", "+@all", "-cluster");
        redis.call("SET", "lock:recipe", "id");
        redis.call("CONFIG", "SET", "maxmemory-policy", policy);
        try (Latchkey client = Latchkey.connect(asShop())) {
            redis.call("CONFIG", "SET", "maxmemory", "1");
            assertThat(names(client)).containsExactly("recipe");
            assertThat(redis.call("KEYS", "*landmark")).isEmpty();
        }
    }

    @Test
    void aScanThatLosesItsConnectionGivesNoPartOfTheList() {
        hold(shop, "boots");
        try (FaultProxy network = FaultProxy.to(redis.port());
                Latchkey client = Latchkey.connect(network.url())) {
            network.dropReply("\r\nSCAN\r\n");
            assertThatThrownBy(() -> names(client))
                    .isInstanceOf(RedisUnavailableException.class)
                    .hasMessageContaining("incomplete");
            assertThat(names(client)).containsExactly("boots");
        }
    }

    @Test
    void forcingFreesOnlyTheHolderThatWasSeen() {
        Lease first = hold(shop, "boots");
        HeldLock seen = operator.heldLock("boots").orElseThrow();
        first.close();
        hold(shop, "boots");

        assertThat(seen.forceUnlock()).isFalse();
        assertThat(operator.heldLock("boots").orElseThrow().forceUnlock()).isTrue();
        assertThat(operator.heldLocks(1)).isEmpty();
    }

    @Test
    void scansEveryShardToItsEndOrToTheLimit() {
        List<String> names =
                IntStream.range(1000, 3000).mapToObj(Integer::toString).toList();
        try (LocalCluster cluster = LocalCluster.builder(3)
                        .replicas(0)
                        .failureTimeout(PATIENCE)
                        .start();
                Latchkey client = Latchkey.connect(cluster.url())) {
            names.forEach(name -> hold(client, name));
            assertThat(names(client)).isEqualTo(names);
            assertThat(client.heldLocks(7)).hasSize(7);
            try (Latchkey bare = Latchkey.builder(cluster.url()).keyPrefix("").connect()) {
                assertThat(bare.heldLocks(5000)).hasSameSizeAs(names);
            }
        }
    }

    private String asShop() {
        return "redis://shop:password@127.0.0.1:" + redis.port();
    }

    private static Lease hold(Latchkey client, String name) {
        return client.lock(name).tryAcquire().orElseThrow();
    }

    private static List<String> names(Latchkey client) {
        return client.heldLocks(5000).stream().map(HeldLock::name).toList();
    }
}

package dev.latchkey.lab.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.fleet.MixedFleetContract.OldLock;
import dev.latchkey.localredis.LocalRedis;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.redisson.api.RReadWriteLock;

/** The compatible layout beside real Redisson. */
class BesideRedissonTest {
    private static OldLock redisson(Callable<RedissonVersion> version) {
        return new OldLock(
                (url, cluster) -> version.call().start(url, cluster),
                "org.redisson.RedissonLock",
                builder -> builder.redissonCompatible(true));
    }

    @Nested
    class NewestOnOneServer extends MixedFleetContract {
        NewestOnOneServer() {
            super(redisson(RedissonVersion::newest), On.ONE_SERVER);
        }

        @Test
        void bracesThatAreNoHashTagDoNotStopTheWakeUp() throws Exception {
            for (String name : new String[] {"a{b", "a}b", "a{}b"}) {
                anOldWaiterIsKeptOutAndGetsInLongBeforeTheKeyWouldExpire(name);
            }
        }
    }

    @Nested
    @Tag("full")
    class NewestOnACluster extends MixedFleetContract {
        NewestOnACluster() {
            super(redisson(RedissonVersion::newest), On.CLUSTER);
        }
    }

    @Nested
    @Tag("full")
    class OldestOnOneServer extends MixedFleetContract {
        OldestOnOneServer() {
            super(redisson(RedissonVersion::oldest), On.ONE_SERVER);
        }
    }

    @Nested
    @Tag("full")
    class OldestOnACluster extends MixedFleetContract {
        OldestOnACluster() {
            super(redisson(RedissonVersion::oldest), On.CLUSTER);
        }
    }

    @Test
    void itsOtherLocksAreKeptOutTooAndTheDefaultLayoutMakesItThrow() throws Exception {
        try (LocalRedis redis = LocalRedis.start();
                Latchkey compatible =
                        Latchkey.builder(redis.url()).redissonCompatible(true).connect();
                Latchkey plain = Latchkey.builder(redis.url()).keyPrefix("").connect()) {
            RedissonShop shop = new RedissonShop(redis.url(), false, Server.LEASE);
            try (AutoCloseable shutdown = shop::run) {
                compatible.lock("a").acquire(Waiting.PATIENCE);
                RReadWriteLock readWrite = shop.redisson.getReadWriteLock("a");
                assertThat(readWrite.readLock().tryLock()).isFalse();
                assertThat(readWrite.writeLock().tryLock()).isFalse();
                assertThat(shop.redisson.getFairLock("a").tryLock()).isFalse();
                assertThat(shop.redisson.getFencedLock("a").tryLock()).isFalse();

                assertThat(shop.redisson.getFairLock("fair").tryLock()).isTrue();
                assertThat(compatible.lock("fair").tryAcquire()).isEmpty();

                assertThat(shop.redisson.getReadWriteLock("b").readLock().tryLock())
                        .isTrue();
                assertThat(compatible.lock("b").tryAcquire()).isEmpty();

                plain.lock("c").acquire(Waiting.PATIENCE);
                assertThatThrownBy(shop.apply("c")::tryLock).hasMessageContaining("WRONGTYPE");
            }
        }
    }
}

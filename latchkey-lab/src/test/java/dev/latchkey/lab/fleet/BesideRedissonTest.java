package dev.latchkey.lab.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.redisson.api.RReadWriteLock;

/** The compatible layout beside real Redisson. */
class BesideRedissonTest {
    abstract static class Contract extends MixedFleetContract {
        private final Callable<RedissonVersion> version;

        Contract(Callable<RedissonVersion> version, On on) {
            super(on, "org.redisson.RedissonLock");
            this.version = version;
        }

        @Override
        Server startOld(String url, boolean cluster) throws Exception {
            return version.call().start(url, cluster);
        }

        @Override
        Latchkey.Builder configure(Latchkey.Builder builder) {
            return builder.redissonCompatible(true);
        }
    }

    @Nested
    class NewestOnOneServer extends Contract {
        NewestOnOneServer() {
            super(RedissonVersion::newest, On.ONE_SERVER);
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
    class NewestOnACluster extends Contract {
        NewestOnACluster() {
            super(RedissonVersion::newest, On.CLUSTER);
        }
    }

    @Nested
    @Tag("full")
    class OldestOnOneServer extends Contract {
        OldestOnOneServer() {
            super(RedissonVersion::oldest, On.ONE_SERVER);
        }
    }

    @Nested
    @Tag("full")
    class OldestOnACluster extends Contract {
        OldestOnACluster() {
            super(RedissonVersion::oldest, On.CLUSTER);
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

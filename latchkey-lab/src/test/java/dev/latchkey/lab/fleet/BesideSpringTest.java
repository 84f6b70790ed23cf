package dev.latchkey.lab.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import io.lettuce.core.RedisClient;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;

/** The default layout beside a hand-written {@code SET NX} lock and Spring Integration's registry. */
class BesideSpringTest {
    abstract static class SetNx extends MixedFleetContract {
        SetNx(On on) {
            super(on, SpringServers.class.getName());
        }

        @Override
        Server startOld(String url, boolean cluster) {
            return SpringServers.setNx(url, cluster);
        }

        @Override
        Latchkey.Builder configure(Latchkey.Builder builder) {
            return builder;
        }
    }

    abstract static class Registry extends MixedFleetContract {
        private final RedisLockType type;

        Registry(RedisLockType type, On on) {
            super(on, type == RedisLockType.SPIN_LOCK ? "$RedisSpinLock" : "$RedisPubSubLock");
            this.type = type;
        }

        @Override
        Server startOld(String url, boolean cluster) {
            return SpringServers.registry(url, cluster, type);
        }

        @Override
        Latchkey.Builder configure(Latchkey.Builder builder) {
            return builder.keyPrefix(SpringServers.REGISTRY_KEY + ":");
        }
    }

    @Nested
    @Tag("full")
    class SetNxOnOneServer extends SetNx {
        SetNxOnOneServer() {
            super(On.ONE_SERVER);
        }

        @Test
        void aRivalThatComesLateToABusyLockGetsIn() throws Exception {
            Load busy = new Load(ours, "late", 4, new Room(Thread::yield));
            busy.awaitMore(100);
            Load late = new Load(old, "late", 4, () -> {});
            try {
                late.awaitMore(20);
            } finally {
                busy.stop();
                late.stop();
            }
        }
    }

    @Nested
    @Tag("full")
    class SetNxOnACluster extends SetNx {
        SetNxOnACluster() {
            super(On.CLUSTER);
        }
    }

    @Nested
    @Tag("full")
    class SpinningRegistryOnOneServer extends Registry {
        SpinningRegistryOnOneServer() {
            super(RedisLockType.SPIN_LOCK, On.ONE_SERVER);
        }
    }

    @Nested
    @Tag("full")
    class SpinningRegistryOnACluster extends Registry {
        SpinningRegistryOnACluster() {
            super(RedisLockType.SPIN_LOCK, On.CLUSTER);
        }
    }

    @Nested
    class ListeningRegistryOnOneServer extends Registry {
        ListeningRegistryOnOneServer() {
            super(RedisLockType.PUB_SUB_LOCK, On.ONE_SERVER);
        }
    }

    /** Only one version of Spring Integration is at hand, so a plain subscriber stands for the older ones. */
    @Test
    void theChannelOfOlderRegistriesHearsOfAReleaseToo() throws Exception {
        try (LocalRedis redis = LocalRedis.start();
                RedisClient client = RedisClient.create(redis.url());
                Latchkey latchkey =
                        Latchkey.builder(redis.url()).keyPrefix("lock:").connect()) {
            latchkey.lock("unheard").acquire(Waiting.PATIENCE).close();
            assertThat(redis.info("commandstats")).doesNotContainKey("cmdstat_publish");

            CompletableFuture<String> heard = new CompletableFuture<>();
            StatefulRedisPubSubConnection<String, String> listener = client.connectPubSub();
            listener.addListener(new RedisPubSubAdapter<>() {
                @Override
                public void message(String channel, String message) {
                    heard.complete(message);
                }
            });
            listener.sync().subscribe("lock-channel");
            latchkey.lock("a").acquire(Waiting.PATIENCE).close();
            assertThat(heard).succeedsWithin(Waiting.PATIENCE).isEqualTo("lock:a");
        }
    }
}

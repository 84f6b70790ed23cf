package dev.latchkey.lab.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.fleet.MixedFleetContract.OldLock;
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
    private static final OldLock SET_NX =
            new OldLock(SpringServers::setNx, SpringServers.class.getName(), builder -> builder);

    private static OldLock registry(RedisLockType type) {
        return new OldLock(
                (url, cluster) -> SpringServers.registry(url, cluster, type),
                type == RedisLockType.SPIN_LOCK ? "$RedisSpinLock" : "$RedisPubSubLock",
                builder -> builder.keyPrefix(SpringServers.REGISTRY_KEY + ":"));
    }

    @Nested
    @Tag("full")
    class SetNxOnOneServer extends MixedFleetContract {
        SetNxOnOneServer() {
            super(SET_NX, On.ONE_SERVER);
        }

        @Test
        void aRivalThatComesLateToABusyLockGetsIn() throws Exception {
            Load busy = new Load(ours, "late", 4, Load.exclusive(Thread::yield));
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
    class SetNxOnACluster extends MixedFleetContract {
        SetNxOnACluster() {
            super(SET_NX, On.CLUSTER);
        }
    }

    @Nested
    @Tag("full")
    class SpinningRegistryOnOneServer extends MixedFleetContract {
        SpinningRegistryOnOneServer() {
            super(registry(RedisLockType.SPIN_LOCK), On.ONE_SERVER);
        }
    }

    @Nested
    @Tag("full")
    class SpinningRegistryOnACluster extends MixedFleetContract {
        SpinningRegistryOnACluster() {
            super(registry(RedisLockType.SPIN_LOCK), On.CLUSTER);
        }
    }

    @Nested
    class ListeningRegistryOnOneServer extends MixedFleetContract {
        ListeningRegistryOnOneServer() {
            super(registry(RedisLockType.PUB_SUB_LOCK), On.ONE_SERVER);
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

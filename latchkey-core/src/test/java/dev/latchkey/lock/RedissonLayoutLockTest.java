package dev.latchkey.lock;

import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.testing.Settings;
import dev.latchkey.testing.Topology;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Execution;

@Tag("full")
@Execution(CONCURRENT)
class RedissonLayoutLockTest extends FairLockContract {
    @Override
    protected Topology startTopology() {
        return new RedissonLayout(LocalRedis.start());
    }

    private record RedissonLayout(LocalRedis redis) implements Topology {
        @Override
        public Locks connect(Settings settings) {
            return settings.connect(Latchkey.builder(redis.url()).redissonCompatible(true));
        }

        @Override
        public List<LocalRedis> primaries() {
            return List.of(redis);
        }

        @Override
        public String keyOf(String lockName) {
            return lockName;
        }
    }
}

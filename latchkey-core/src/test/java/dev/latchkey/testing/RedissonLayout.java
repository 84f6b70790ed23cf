package dev.latchkey.testing;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import java.util.List;

/** One Redis, whose clients store locks as Redisson does. */
public record RedissonLayout(LocalRedis redis) implements Topology {
    public static RedissonLayout start() {
        return new RedissonLayout(LocalRedis.start());
    }

    @Override
    public Latchkey connect(Settings settings) {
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

package dev.latchkey.testing;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import java.util.List;

/** One Redis, with no replica. */
public record SingleServer(LocalRedis redis) implements Topology {
    public static SingleServer start() {
        return new SingleServer(LocalRedis.start());
    }

    @Override
    public Latchkey connect(Settings settings) {
        return settings.connect(Latchkey.builder(redis.url()));
    }

    @Override
    public List<LocalRedis> primaries() {
        return List.of(redis);
    }
}

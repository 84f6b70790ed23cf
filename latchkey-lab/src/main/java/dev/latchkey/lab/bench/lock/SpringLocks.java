package dev.latchkey.lab.bench.lock;

import java.time.Duration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;

/** Spring Integration's lock on one shared Lettuce connection, spared the cost of renewal. */
final class SpringLocks implements LockClient {
    private final LettuceConnectionFactory connections;
    private final RedisLockRegistry registry;

    SpringLocks(String url, RedisLockType type, Duration retry) {
        connections = new LettuceConnectionFactory(LettuceConnectionFactory.createRedisConfiguration(url));
        connections.start();
        registry = new RedisLockRegistry(connections, "spring", LEASE);
        registry.setRedisLockType(type);
        registry.setIdleBetweenTries(retry);
    }

    @Override
    public Mutex mutex(String name) {
        return Mutex.of(registry.obtain(name));
    }

    @Override
    public void close() {
        registry.destroy();
        connections.destroy();
    }
}

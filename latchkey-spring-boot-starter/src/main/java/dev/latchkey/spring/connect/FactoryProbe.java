package dev.latchkey.spring.connect;

import dev.latchkey.Latchkey;
import java.time.Duration;
import java.util.UUID;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/**
 * Tests whether a connection factory and Latchkey reach the same database: one writes a lock, the other looks for it.
 */
final class FactoryProbe {
    private static final String PREFIX = "latchkey:probe:";
    private static final Duration LIFETIME = Duration.ofMinutes(1);

    private FactoryProbe() {}

    /** Returns false for a factory that is only reactive, and throws if either side cannot use its Redis. */
    static boolean reachSameDatabase(Object factory, Latchkey.Builder builder) {
        if (!(factory instanceof RedisConnectionFactory blocking)) {
            return false;
        }
        StringRedisTemplate template = new StringRedisTemplate(blocking);
        String name = UUID.randomUUID().toString();
        try (Latchkey latchkey = builder.keyPrefix(PREFIX).allowEviction(true).connect()) {
            template.opsForValue().set(PREFIX + name, "probe", LIFETIME);
            try {
                return latchkey.lock(name).isLocked();
            } finally {
                template.delete(PREFIX + name);
            }
        }
    }
}

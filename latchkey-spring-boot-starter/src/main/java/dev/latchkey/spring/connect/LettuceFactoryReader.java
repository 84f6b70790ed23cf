package dev.latchkey.spring.connect;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisURI;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Reads the route from the client that a {@link LettuceConnectionFactory} has built, when all configuration beans and
 * customizers have been applied. The addresses are in private fields. The factory's getters are no substitute: they
 * lack the user's name for some configurations, and answer "localhost" for static master and replicas.
 */
final class LettuceFactoryReader {
    private LettuceFactoryReader() {}

    /** Returns nothing if the client has no address of its own, as with static master and replicas. */
    static Optional<RedisRoute> read(Object bean) {
        LettuceConnectionFactory factory = (LettuceConnectionFactory) bean;
        if (factory.isRunning()) {
            return routeOf(factory.getRequiredNativeClient());
        }
        factory.start();
        try {
            return routeOf(factory.getRequiredNativeClient());
        } finally {
            factory.stop();
        }
    }

    private static Optional<RedisRoute> routeOf(AbstractRedisClient client) {
        List<RedisURI> addresses = addressesOf(client).stream()
                .map(RedisURI.class::cast)
                .filter(uri -> uri.getHost() != null
                        || uri.getSocket() != null
                        || !uri.getSentinels().isEmpty())
                .toList();
        return addresses.isEmpty()
                ? Optional.empty()
                : Optional.of(new RedisRoute(addresses, client.getOptions(), Optional.of(client.getResources())));
    }

    private static List<?> addressesOf(AbstractRedisClient client) {
        DirectFieldAccessor fields = new DirectFieldAccessor(client);
        if (fields.isReadableProperty("redisURI") && fields.getPropertyValue("redisURI") instanceof RedisURI one) {
            return List.of(one);
        }
        return fields.isReadableProperty("initialUris") && fields.getPropertyValue("initialUris") instanceof List<?> all
                ? all
                : List.of();
    }
}

package dev.latchkey.spring.connect;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.data.redis.connection.NamedNode;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.WithAuthentication;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;

/** Translates the configuration of a {@link JedisConnectionFactory} for Lettuce. */
final class JedisFactoryReader {
    /** The second is new in Spring Data Redis 4. */
    private static final List<String> CUSTOMIZERS = List.of("customizer", "clientCustomizer");

    private JedisFactoryReader() {}

    /**
     * Returns nothing if the factory has a customizer, which may change the address, the database or the credentials.
     *
     * @param ssl Boot's settings, which with their bundle stand in for an {@code SSLSocketFactory}: Lettuce cannot use
     *     one
     */
    static Optional<RedisRoute> read(Object bean, RedisSettings.Ssl ssl, Optional<SslBundle> bundle) {
        JedisConnectionFactory factory = (JedisConnectionFactory) bean;
        if (isCustomized(factory.getClientConfiguration())) {
            return Optional.empty();
        } else if (factory.isUseSsl()
                && factory.getClientConfiguration().getSslSocketFactory().isPresent()
                && !ssl.isOn()) {
            throw new IllegalStateException("Latchkey cannot use the SSLSocketFactory of the Jedis connection factory."
                    + " Give the same certificates in " + RedisSettings.PREFIX + ".ssl.bundle, or set latchkey.url.");
        }
        RedisSentinelConfiguration group = factory.getSentinelConfiguration();
        RedisClusterConfiguration cluster = factory.getClusterConfiguration();
        WithAuthentication user = Stream.<WithAuthentication>of(group, cluster, factory.getStandaloneConfiguration())
                .flatMap(Stream::ofNullable)
                .findFirst()
                .orElseThrow();
        RedisSettings settings = new RedisSettings(
                null,
                factory.getHostName(),
                factory.getPort(),
                factory.getDatabase(),
                user.getUsername(),
                text(user.getPassword()),
                factory.getClientName(),
                new RedisSettings.Ssl(factory.isUseSsl(), null),
                group == null ? new RedisSettings.Sentinel(null, List.of(), null, null) : sentinel(group),
                new RedisSettings.Nodes(cluster == null ? List.of() : nodes(cluster.getClusterNodes())),
                new RedisSettings.Nodes(List.of()));
        return Optional.of(RedisRoute.to(settings, bundle));
    }

    private static boolean isCustomized(JedisClientConfiguration client) {
        BeanWrapper properties = new BeanWrapperImpl(client);
        return CUSTOMIZERS.stream()
                .filter(properties::isReadableProperty)
                .anyMatch(name -> !Optional.empty().equals(properties.getPropertyValue(name)));
    }

    private static RedisSettings.Sentinel sentinel(RedisSentinelConfiguration group) {
        NamedNode master = group.getMaster();
        return new RedisSettings.Sentinel(
                master == null ? null : master.getName(),
                nodes(group.getSentinels()),
                group.getSentinelUsername(),
                text(group.getSentinelPassword()));
    }

    private static List<String> nodes(Collection<RedisNode> nodes) {
        return nodes.stream().map(RedisNode::asString).toList();
    }

    private static @Nullable String text(RedisPassword password) {
        return password.map(String::new).orElse(null);
    }
}

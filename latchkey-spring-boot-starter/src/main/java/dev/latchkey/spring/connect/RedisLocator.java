package dev.latchkey.spring.connect;

import dev.latchkey.Latchkey;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.core.env.Environment;

/**
 * Decides which Redis the Latchkey bean uses when {@code latchkey.url} is not set. It must be the application's own, or
 * Latchkey's locks and those that the application writes by hand would not exclude each other.
 *
 * <p>A plain Lettuce or Jedis connection factory is read. Any other may lead anywhere, so Boot's settings are used only
 * if a probe shows that they lead to the same database. Without a factory, Boot's settings are all there is.
 */
public final class RedisLocator {
    /** The name of the Latchkey bean. */
    public static final String CLIENT_BEAN = "latchkey";

    private static final Logger LOG = LoggerFactory.getLogger(RedisLocator.class);
    private static final String LETTUCE = "org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory";
    private static final String JEDIS = "org.springframework.data.redis.connection.jedis.JedisConnectionFactory";

    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;
    private final RedisBeans names;
    private final boolean lazily;

    public RedisLocator(ConfigurableListableBeanFactory beans, Environment environment, boolean lazily) {
        this.beans = beans;
        this.environment = environment;
        this.names = new RedisBeans(beans);
        this.lazily = lazily;
    }

    /** Tells whether a property or a bean names a Redis. Boot's default factory on localhost does not count. */
    public static boolean isConfigured(ConfigurableListableBeanFactory beans, Environment environment) {
        RedisBeans names = new RedisBeans(beans);
        return RedisSettings.in(environment).nameAServer()
                || names.configuration().isPresent()
                || names.connectionDetails().isPresent();
    }

    /** Returns a builder for the application's Redis. Calls Redis only for a probe. */
    public Latchkey.Builder locate() {
        return names.connectionFactory()
                .map(this::follow)
                .orElseGet(this::withoutFactory)
                .builder();
    }

    private RedisRoute withoutFactory() {
        Optional<String> configuration = names.configuration();
        if (configuration.isPresent()) {
            throw new IllegalStateException("The bean '" + configuration.get() + "' describes a Redis, but there is no"
                    + " RedisConnectionFactory bean for Latchkey to follow. Declare one, or set latchkey.url.");
        }
        refuseOldNames();
        return warnIfUnset(RedisRoute.to(settings(), bundle()));
    }

    private RedisRoute follow(String name) {
        boolean madeOfSettings = names.isBootsOwn(name) && names.configuration().isEmpty();
        if (madeOfSettings) {
            refuseOldNames();
        }
        // The factory's credentials provider must outlive Latchkey.
        beans.registerDependentBean(name, CLIENT_BEAN);
        Object factory = beans.getBean(name);
        return read(factory)
                .map(route -> madeOfSettings ? warnIfUnset(route) : route)
                .orElseGet(() -> probe(name, factory));
    }

    /** A subclass is not read, since it may choose another server or database for each call. */
    private Optional<RedisRoute> read(Object factory) {
        Object proxied = AopProxyUtils.getSingletonTarget(factory);
        if (proxied != null) {
            return read(proxied);
        }
        return switch (factory.getClass().getName()) {
            case LETTUCE -> LettuceFactoryReader.read(factory);
            case JEDIS -> JedisFactoryReader.read(factory, settings().ssl(), bundle());
            default -> Optional.empty();
        };
    }

    private RedisRoute probe(String name, Object factory) {
        RedisSettings settings = settings();
        if (!settings.nameAServer()) {
            throw unknown(name, factory, "nothing else names a server", null);
        } else if (lazily) {
            throw unknown(name, factory, "with latchkey.connect-lazily it cannot ask Redis at start-up", null);
        }
        RedisRoute route = RedisRoute.to(settings, bundle());
        RuntimeException failure = null;
        try {
            if (FactoryProbe.reachSameDatabase(factory, route.builder())) {
                return route;
            }
        } catch (RuntimeException e) {
            failure = e;
        }

        throw unknown(name, factory, "could not confirm that it is the one in " + RedisSettings.PREFIX + ".*", failure);
    }

    private static IllegalStateException unknown(String name, Object factory, String why, @Nullable Exception cause) {
        return new IllegalStateException(
                "Latchkey cannot read which Redis the connection factory '" + name + "' ("
                        + factory.getClass().getName() + ") reaches, and " + why
                        + ". Set latchkey.url to the server and database for the locks, or declare a Latchkey bean.",
                cause);
    }

    /** Prefers connection details to properties, as Boot does. */
    private RedisSettings settings() {
        return details().map(ConnectionDetailsReader::settings).orElseGet(() -> RedisSettings.in(environment));
    }

    private Optional<SslBundle> bundle() {
        Optional<ConnectionDetailsReader> details = details();
        if (details.isPresent()) {
            return details.get().sslBundle();
        }
        RedisSettings.Ssl ssl = RedisSettings.in(environment).ssl();
        return Optional.ofNullable(ssl.bundle())
                .filter(name -> ssl.isOn() && !name.isBlank())
                .map(name -> beans.getBean(SslBundles.class).getBundle(name));
    }

    private Optional<ConnectionDetailsReader> details() {
        return names.connectionDetails().map(beans::getBean).map(ConnectionDetailsReader::new);
    }

    private void refuseOldNames() {
        if (names.connectionDetails().isEmpty()) {
            OldPropertyNames.refuse(environment, RedisSettings.in(environment));
        }
    }

    private RedisRoute warnIfUnset(RedisRoute route) {
        if (!settings().nameAServer()) {
            LOG.warn("No Redis is configured, so Latchkey uses localhost:6379. Servers that each use their own Redis"
                    + " do not exclude each other. Set spring.data.redis.host or latchkey.url.");
        }
        return route;
    }
}

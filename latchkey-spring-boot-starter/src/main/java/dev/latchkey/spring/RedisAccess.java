package dev.latchkey.spring;

import dev.latchkey.Latchkey;
import dev.latchkey.RedisUnavailableException;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.core.env.Environment;

/** The Lettuce client behind the Latchkey bean. It is not the application's, whose reconnecting would replay commands. */
final class RedisAccess implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RedisAccess.class);
    private static final int THREADS = 2;
    private static final long SHUTDOWN_SECONDS = 2;

    private final ClientResources resources;
    private final RedisClient client;
    private final List<RedisURI> addresses;

    /** Opens no connection yet. */
    RedisAccess(RedisSettings settings, Optional<SslBundle> bundle) {
        addresses = settings.addresses();
        if (!settings.nameAServer()) {
            LOG.warn("No Redis is configured, so Latchkey uses localhost:6379. Servers that each use their own Redis"
                    + " do not exclude each other. Set spring.data.redis.host or latchkey.url.");
        }
        SslOptions ssl = bundle.map(RedisAccess::sslOptions).orElseGet(SslOptions::create);
        resources = DefaultClientResources.builder()
                .ioThreadPoolSize(THREADS)
                .computationThreadPoolSize(THREADS)
                .build();
        client = RedisClient.create(resources);
        client.setOptions(ClientOptions.builder()
                .autoReconnect(false)
                .timeoutOptions(TimeoutOptions.create())
                .sslOptions(ssl)
                .build());
    }

    /** Prefers connection details to properties, as Boot does. */
    static RedisAccess of(ConfigurableListableBeanFactory beans, Environment environment) {
        Optional<ConnectionDetails> details =
                ConnectionDetails.beanName(beans).map(beans::getBean).map(ConnectionDetails::new);
        if (details.isPresent()) {
            return new RedisAccess(details.get().settings(), details.get().sslBundle());
        }
        RedisSettings settings = RedisSettings.in(environment);
        OldPropertyNames.refuse(environment, settings);
        return new RedisAccess(
                settings,
                Optional.ofNullable(settings.ssl().bundle())
                        .filter(name -> settings.ssl().isOn() && !name.isBlank())
                        .map(name -> beans.getBean(SslBundles.class).getBundle(name)));
    }

    private static SslOptions sslOptions(SslBundle bundle) {
        SslOptions.Builder options = SslOptions.builder()
                .keyManager(bundle.getManagers().getKeyManagerFactory())
                .trustManager(bundle.getManagers().getTrustManagerFactory());
        Optional.ofNullable(bundle.getOptions().getCiphers()).ifPresent(options::cipherSuites);
        Optional.ofNullable(bundle.getOptions().getEnabledProtocols()).ifPresent(options::protocols);
        return options.build();
    }

    /** Connects through the first address that answers. A cluster's other nodes are found from there. */
    Latchkey connect(Function<Latchkey.Builder, Latchkey> connect) {
        for (RedisURI address : addresses.subList(0, addresses.size() - 1)) {
            try {
                return connect.apply(Latchkey.builder(client, address));
            } catch (RedisUnavailableException e) {
                LOG.warn("Trying the cluster's next node. {}", e.getMessage());
            }
        }
        return connect.apply(Latchkey.builder(client, addresses.get(addresses.size() - 1)));
    }

    @Override
    public void close() {
        client.shutdown(0, SHUTDOWN_SECONDS, TimeUnit.SECONDS);
        resources.shutdown(0, SHUTDOWN_SECONDS, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}

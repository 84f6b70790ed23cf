package dev.latchkey.spring.connect;

import dev.latchkey.Latchkey;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * The Lettuce client behind the Latchkey bean. It resolves addresses and sets up channels as the application's does,
 * but has threads of its own: application code that blocks an event loop must not hold up renewals, and Spring stops
 * the application's client while leases may still be open.
 */
public final class RedisAccess implements AutoCloseable {
    public static final String BEAN = "latchkeyRedisAccess";

    private static final int THREADS = 2;
    private static final long SHUTDOWN_SECONDS = 2;

    private final ClientResources resources;
    private final RedisClient client;
    private final List<RedisURI> addresses;

    /** Opens no connection yet. */
    RedisAccess(RedisRoute route) {
        addresses = route.addresses();
        ClientResources.Builder own =
                DefaultClientResources.builder().ioThreadPoolSize(THREADS).computationThreadPoolSize(THREADS);
        route.network()
                .ifPresent(theirs -> own.socketAddressResolver(theirs.socketAddressResolver())
                        .addressResolverGroup(theirs.addressResolverGroup())
                        .nettyCustomizer(theirs.nettyCustomizer()));
        resources = own.build();
        client = RedisClient.create(resources);
        client.setOptions(route.options());
    }

    public Latchkey.Builder builder() {
        return Latchkey.builder(client, addresses);
    }

    @Override
    public void close() {
        client.shutdown(0, SHUTDOWN_SECONDS, TimeUnit.SECONDS);
        resources.shutdown(0, SHUTDOWN_SECONDS, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}

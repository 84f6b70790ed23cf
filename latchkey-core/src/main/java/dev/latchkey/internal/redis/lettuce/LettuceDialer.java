package dev.latchkey.internal.redis.lettuce;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.threads.DaemonThreads;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentialsProvider.ImmediateRedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import io.lettuce.core.resource.EventLoopGroupProvider;
import io.netty.util.NetUtil;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/** Opens connections through a Lettuce client, and on closing shuts down only what it made itself. */
final class LettuceDialer implements AutoCloseable {
    private static final int COMPUTATION_THREADS = 2;
    private static final int MAX_BLOCKED_DIALS = 64;
    private static final long SHUTDOWN_SECONDS = 2;
    private static final int ACTIVATION_MILLIS = 500;
    private static final Pattern HOST_NAME = Pattern.compile("[A-Za-z0-9.-]*[A-Za-z0-9]");

    private final RedisClient client;
    private final Runnable shutDown;

    /** Clients like the first, each of which sends this host name in the TLS handshake (SNI). */
    private final Map<String, RedisClient> clientsByHost = new HashMap<>();

    private boolean closed;
    private final Semaphore blockedDials = new Semaphore(MAX_BLOCKED_DIALS);
    private final HandshakeRetry handshakeRetry = new HandshakeRetry();

    private LettuceDialer(RedisClient client, Runnable shutDown) {
        this.client = client;
        this.shutDown = shutDown;
    }

    static LettuceDialer withOwnThreads() {
        return withOwnThreads(ClientOptions.builder(), null);
    }

    static LettuceDialer withOwnThreads(ClientOptions.Builder options, @Nullable ClientResources network) {
        LettuceVersion.requireSupported();
        // On one thread, the claim that a wake-up message causes leaves at once, without waking another thread.
        EventLoopGroupProvider io = new DefaultEventLoopGroupProvider(1);
        ClientResources.Builder own = DefaultClientResources.builder()
                .eventLoopGroupProvider(io)
                .computationThreadPoolSize(COMPUTATION_THREADS);
        if (network != null) {
            own.socketAddressResolver(network.socketAddressResolver())
                    .addressResolverGroup(network.addressResolverGroup())
                    .nettyCustomizer(network.nettyCustomizer());
        }
        ClientResources resources = own.build();
        RedisClient client = newClient(resources, options);
        return new LettuceDialer(client, () -> {
            // A refused dial leaves its handshake's timeout behind, which logs an error if it outlives the I/O threads.
            resources.timer().stop();
            shutDown(client);
            resources.shutdown(0, SHUTDOWN_SECONDS, SECONDS).awaitUninterruptibly();
            io.shutdown(0, SHUTDOWN_SECONDS, SECONDS).awaitUninterruptibly();
        });
    }

    static LettuceDialer borrowing(RedisClient client) {
        LettuceVersion.requireSupported();
        return new LettuceDialer(client, () -> {});
    }

    static LettuceDialer sharing(AbstractRedisClient other) {
        LettuceVersion.requireSupported();
        RedisClient client = newClient(other.getResources(), other.getOptions().mutate());
        return new LettuceDialer(client, () -> shutDown(client));
    }

    private static RedisClient newClient(ClientResources resources, ClientOptions.Builder options) {
        RedisClient client = RedisClient.create(resources);
        // Lettuce would replay commands unseen. Latchkey resends them itself, to know that a write went out twice.
        client.setOptions(options.autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DEFAULT_DISCONNECTED_BEHAVIOR)
                .requestQueueSize(ClientOptions.DEFAULT_REQUEST_QUEUE_SIZE)
                .timeoutOptions(TimeoutOptions.create())
                .build());
        return client;
    }

    private static void shutDown(RedisClient client) {
        client.shutdownAsync(0, SHUTDOWN_SECONDS, SECONDS)
                .exceptionally(alreadyLogged -> null)
                .join();
    }

    CompletableFuture<Connection> dial(LettuceAddress server, Duration timeout) {
        return LettuceErrors.translated(() -> dial(
                        server,
                        timeout,
                        () -> client.connect(ByteArrayCodec.INSTANCE),
                        uri -> clientFor(server, uri).connectAsync(ByteArrayCodec.INSTANCE, uri)))
                .thenApply(LettuceConnection::new);
    }

    CompletableFuture<Connection.PubSub> dialPubSub(LettuceAddress server, Duration timeout) {
        return LettuceErrors.translated(() -> dial(
                        server,
                        timeout,
                        () -> client.connectPubSub(ByteArrayCodec.INSTANCE),
                        uri -> clientFor(server, uri).connectPubSubAsync(ByteArrayCodec.INSTANCE, uri)))
                .thenApply(LettuceConnection.Subscribing::new);
    }

    private <C extends StatefulRedisConnection<byte[], byte[]>> CompletableFuture<C> dial(
            LettuceAddress server,
            Duration timeout,
            Supplier<C> toOwnAddress,
            Function<RedisURI, CompletionStage<C>> toUri) {
        RedisURI uri = server.uri();
        Supplier<CompletableFuture<C>> once = uri == null
                ? () -> inBackground(toOwnAddress, timeout)
                : () -> CompletableFuture.completedFuture(within(uri, timeout)).thenCompose(toUri);
        boolean mayHaveAsyncCredentials =
                uri == null || !(uri.getCredentialsProvider() instanceof ImmediateRedisCredentialsProvider);
        CompletableFuture<C> dialled = handshakeRetry.dial(server.name(), timeout, once);
        return mayHaveAsyncCredentials
                ? dialled.thenCompose(connection -> onceActive(connection, ACTIVATION_MILLIS))
                : dialled;
    }

    /** If credentials came from another thread, Lettuce may hand a connection over a moment before it takes commands. */
    private static <C extends StatefulRedisConnection<byte[], byte[]>> CompletableFuture<C> onceActive(
            C connection, int millisLeft) {
        boolean rejected = connection.async().ping().toCompletableFuture().isCompletedExceptionally();
        return rejected && connection.isOpen() && millisLeft > 0
                ? new CompletableFuture<C>()
                        .completeOnTimeout(connection, 1, MILLISECONDS)
                        .thenCompose(later -> onceActive(later, millisLeft - 1))
                : CompletableFuture.completedFuture(connection);
    }

    /**
     * A hosted cluster announces IP addresses, and has a certificate only for the host name that its users know. The JDK
     * accepts a certificate for the name that the client indicates, as well as one for the address that it dials.
     */
    private RedisClient clientFor(LettuceAddress server, RedisURI uri) {
        String given = server.givenHost();
        return uri.isSsl()
                        && isAddress(uri.getHost())
                        && !isAddress(given)
                        && HOST_NAME.matcher(given).matches()
                ? clientIndicating(given)
                : client;
    }

    private static boolean isAddress(String host) {
        return NetUtil.isValidIpV4Address(host) || NetUtil.isValidIpV6Address(host);
    }

    private synchronized RedisClient clientIndicating(String host) {
        if (closed) {
            throw new IllegalStateException(Failure.CLOSED.message());
        }
        return clientsByHost.computeIfAbsent(host, unused -> {
            SslOptions tls = client.getOptions().getSslOptions();
            SslOptions named = tls.mutate()
                    .sslParameters(() -> {
                        SSLParameters parameters = tls.createSSLParameters();
                        if (parameters.getServerNames() == null) {
                            parameters.setServerNames(List.of(new SNIHostName(host)));
                        }
                        return parameters;
                    })
                    .build();
            return newClient(client.getResources(), client.getOptions().mutate().sslOptions(named));
        });
    }

    private static RedisURI within(RedisURI uri, Duration timeout) {
        return RedisURI.builder(uri).withTimeout(timeout).build();
    }

    /** Lettuce connects to a client's own address only by blocking, and for a minute by default. */
    @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for an unwanted connection to close.
    private <C extends StatefulRedisConnection<byte[], byte[]>> CompletableFuture<C> inBackground(
            Supplier<C> connect, Duration timeout) {
        if (!blockedDials.tryAcquire()) {
            return CompletableFuture.failedFuture(new TimeoutException());
        }
        CompletableFuture<C> result = new CompletableFuture<C>().orTimeout(timeout.toNanos(), NANOSECONDS);
        Runnable dial = () -> {
            try {
                C connection = connect.get();
                if (!result.complete(connection)) {
                    connection.closeAsync();
                }
            } catch (RuntimeException e) {
                result.completeExceptionally(e);
            } finally {
                blockedDials.release();
            }
        };
        DaemonThreads.create("latchkey-dial", dial).start();
        return result;
    }

    @Override
    public void close() {
        handshakeRetry.stop();
        List<RedisClient> named;
        synchronized (this) {
            closed = true;
            named = List.copyOf(clientsByHost.values());
        }
        named.forEach(LettuceDialer::shutDown);
        shutDown.run();
    }
}

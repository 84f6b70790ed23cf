package dev.latchkey.internal.redis.lettuce;

import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.ErrorReply;
import dev.latchkey.internal.redis.connection.Server;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A server that is dialled through Lettuce. */
final class LettuceServer implements Server {
    private final LettuceDialer dialer;
    private final LettuceAddress address;
    private final @Nullable LettuceAddress fallbackWithPassword;

    LettuceServer(LettuceDialer dialer, LettuceAddress address) {
        this(dialer, address, null);
    }

    private LettuceServer(LettuceDialer dialer, LettuceAddress address, @Nullable LettuceAddress fallbackWithPassword) {
        this.dialer = dialer;
        this.address = address;
        this.fallbackWithPassword = fallbackWithPassword;
    }

    /** A URL has one password, which is the primary's. A Sentinel that asks for a password is offered the same. */
    static Server sentinel(LettuceDialer dialer, RedisURI sentinel, RedisURI group) {
        RedisURI fallbackWithPassword =
                RedisURI.builder(sentinel).withAuthentication(group).build();
        return new LettuceServer(dialer, LettuceAddress.of(sentinel), LettuceAddress.of(fallbackWithPassword));
    }

    Optional<RedisURI> uri() {
        return Optional.ofNullable(address.uri());
    }

    @Override
    public String name() {
        return address.name();
    }

    @Override
    public boolean isAddressKnown() {
        return address.uri() != null;
    }

    @Override
    public String host() {
        return uri().orElseThrow().getHost();
    }

    @Override
    public int port() {
        return uri().orElseThrow().getPort();
    }

    @Override
    public Server sibling(String host, int port) {
        RedisURI uri = RedisURI.builder(uri().orElseThrow())
                .withHost(host)
                .withPort(port)
                .build();
        return new LettuceServer(dialer, LettuceAddress.of(uri).foundFrom(address.givenHost()));
    }

    @Override
    public CompletableFuture<Connection> dial(Duration timeout) {
        LettuceAddress fallback = fallbackWithPassword;
        CompletableFuture<Connection> dial = dialer.dial(address, timeout);
        return fallback == null
                ? dial
                : dial.exceptionallyCompose(error -> ErrorReply.hasCode(error, "NOAUTH")
                        ? dialer.dial(fallback, timeout)
                        : CompletableFuture.failedFuture(error));
    }

    @Override
    public CompletableFuture<Connection.PubSub> dialPubSub(Duration timeout) {
        return dialer.dialPubSub(address, timeout);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LettuceServer server && name().equals(server.name());
    }

    @Override
    public int hashCode() {
        return name().hashCode();
    }

    @Override
    public String toString() {
        return name();
    }
}

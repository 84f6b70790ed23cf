package dev.latchkey.internal.redis.connection;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** An address that is never dialled, for tests that hand out the connections themselves. */
public record FakeServer(String host, int port) implements Server {
    @Override
    public String name() {
        return "Redis at " + host + ":" + port;
    }

    @Override
    public boolean isAddressKnown() {
        return true;
    }

    @Override
    public Server sibling(String host, int port) {
        return new FakeServer(host, port);
    }

    @Override
    public CompletableFuture<Connection> dial(Duration timeout) {
        throw new AssertionError("The test was to open the connections.");
    }

    @Override
    public CompletableFuture<Connection.PubSub> dialPubSub(Duration timeout) {
        throw new AssertionError("The test was to open the connections.");
    }

    @Override
    public String toString() {
        return name();
    }
}

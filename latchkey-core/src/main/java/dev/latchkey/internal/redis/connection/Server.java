package dev.latchkey.internal.redis.connection;

import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * The address of one server, with all that it takes to connect: credentials, database and TLS. Servers are equal if their
 * addresses are, and {@code toString} is the name.
 */
public interface Server {
    /** Returns how messages name it, such as "Redis at cache:6379". It never holds a password. */
    String name();

    /** Returns false for the address that a caller's Lettuce client keeps to itself, which has no host, port or sibling. */
    boolean isAddressKnown();

    /** Returns the host name or IP address. */
    String host();

    /** Returns the port. */
    int port();

    /** Returns another server of the same deployment, which takes the same credentials, database and TLS settings. */
    Server sibling(String host, int port);

    /** Opens a connection, or fails within about the timeout. Never throws: every failure comes through the future. */
    CompletableFuture<Connection> dial(Duration timeout);

    /** As {@link #dial}, for a connection that will subscribe. */
    CompletableFuture<Connection.PubSub> dialPubSub(Duration timeout);

    /** Dials, and gives the set-up of the new connection a timeout of its own. The connection is closed if that fails. */
    @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a failed connection to close.
    default <T> CompletableFuture<T> dialAndSetUp(
            Duration timeout, Scheduler scheduler, Function<Connection, CompletableFuture<T>> setUp) {
        return dial(timeout)
                .thenCompose(connection -> scheduler
                        .orTimeout(setUp.apply(connection), timeout)
                        .whenComplete((result, error) -> {
                            if (error != null) {
                                connection.close();
                            }
                        }));
    }

    /** Asks a question over a connection of its own, and hangs up. */
    @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for the connection to close.
    default <T> CompletableFuture<T> askOnce(
            Duration timeout, Scheduler scheduler, Function<Connection, CompletableFuture<T>> question) {
        return dial(timeout)
                .thenCompose(connection -> scheduler
                        .orTimeout(question.apply(connection), timeout)
                        .whenComplete((answer, error) -> connection.close()));
    }
}

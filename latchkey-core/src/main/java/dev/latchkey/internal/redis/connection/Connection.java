package dev.latchkey.internal.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * One socket to Redis. Commands run in the order they were sent, and those that are unanswered fail when it is closed. A
 * caller's own Lettuce client may reconnect and replay commands by itself, so whoever keeps a connection closes it in
 * {@link #onDisconnect}.
 *
 * <p>Safe for many threads. No method blocks or throws. Futures complete on an I/O thread, or at once if it has closed.
 */
public interface Connection {
    /**
     * Sends a command, and completes the future with its reply. An array comes back as its elements and any other reply as
     * a list of one, with strings as {@code byte[]} and integers as {@code Long}. If Redis answers with an error, {@link
     * ErrorReply#of} finds it in the failure.
     *
     * <p>Callbacks that are on the future beforehand run on the I/O thread in the order of the replies, however fast
     * those come.
     */
    void send(Command command, CompletableFuture<List<Object>> reply);

    /** As {@link #send(Command, CompletableFuture)}, with a new future. */
    default CompletableFuture<List<Object>> send(Command command) {
        CompletableFuture<List<Object>> reply = new CompletableFuture<>();
        send(command, reply);
        return reply;
    }

    /** Sends a command whose reply is one string. */
    default CompletableFuture<String> sendForText(Command command) {
        return send(command).thenApply(reply -> new String((byte[]) reply.get(0), UTF_8));
    }

    /** Sends {@code PING}, which a connection takes even while it is subscribed. */
    CompletableFuture<?> ping();

    /** Returns the version that the server gave in the handshake, or "" if it gave none. */
    String handshakeVersion();

    /** Returns whether commands can still be sent. */
    boolean isOpen();

    /** Runs the task if the socket closes from now on. */
    void onDisconnect(Runnable task);

    /** Closes the socket. The future completes when it has closed. */
    CompletableFuture<?> close();

    /** A connection that can also receive published messages. */
    interface PubSub extends Connection {
        /** Subscribes to a channel. The future completes when Redis has confirmed that. */
        CompletableFuture<?> subscribe(String channel, Consumer<String> listener);
    }
}

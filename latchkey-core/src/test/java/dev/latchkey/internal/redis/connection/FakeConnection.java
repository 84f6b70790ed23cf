package dev.latchkey.internal.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A connection whose commands stay unanswered until the test answers them. */
public final class FakeConnection implements Connection {
    /** Every command so far but {@code PING}, oldest first. */
    public final List<Sent> sent = new ArrayList<>();

    private final List<Runnable> disconnectListeners = new ArrayList<>();
    private boolean open = true;
    private boolean silent;

    /** A command, and the future by which the test answers it. */
    public record Sent(Command command, CompletableFuture<List<Object>> reply) {
        public List<String> arguments() {
            return command.arguments().stream()
                    .map(bytes -> new String(bytes, UTF_8))
                    .toList();
        }

        public void answer(Object... values) {
            reply.complete(List.of(values));
        }

        public void refuse(String error) {
            reply.completeExceptionally(new ErrorReply(error).toException());
        }
    }

    /** Leaves later {@code PING}s unanswered. */
    public void goSilent() {
        silent = true;
    }

    @Override
    public void send(Command command, CompletableFuture<List<Object>> reply) {
        if (open) {
            sent.add(new Sent(command, reply));
        } else {
            reply.completeExceptionally(new ClosedChannelException());
        }
    }

    @Override
    public CompletableFuture<?> ping() {
        return silent ? new CompletableFuture<>() : CompletableFuture.completedFuture("PONG");
    }

    @Override
    public String handshakeVersion() {
        return "";
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public void onDisconnect(Runnable task) {
        disconnectListeners.add(task);
    }

    @Override
    public CompletableFuture<?> close() {
        if (open) {
            open = false;
            disconnectListeners.forEach(Runnable::run);
            sent.forEach(command -> command.reply().completeExceptionally(new ClosedChannelException()));
        }
        return CompletableFuture.completedFuture(true);
    }
}

package dev.latchkey.internal.redis.simulation;

import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.ErrorReply;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A TCP connection. Each direction keeps its order, so what is late holds up all behind it, and after a loss nothing more
 * arrives. What the client sent before it hung up may still arrive and run.
 */
final class Socket implements Connection.PubSub, Session.Peer {
    private final World world;
    private final String name;
    private final Node node;
    private final Session session;
    private final Weather weather;
    private final Queue<CompletableFuture<List<Object>>> unanswered = new ArrayDeque<>();
    private final List<Runnable> onDisconnect = new ArrayList<>();
    private Consumer<String> subscriber;
    private long lastRequestNanos;
    private long lastReplyNanos;
    private boolean losesRequests;
    private boolean losesReplies;
    private boolean open = true;
    private boolean released;

    /** What the network does to its sockets. */
    interface Weather {
        long latencyNanos();

        /** Returns whether a fault hits the script or {@code WAIT} that is passing now. */
        boolean strikes();

        void publish(Node from, String message);
    }

    Socket(int number, Deployment deployment, Scripts scripts, Node node, Weather weather) {
        this.world = deployment.world;
        this.name = "socket " + number + " to " + node;
        this.node = node;
        this.weather = weather;
        this.session = new Session(deployment, scripts, node, this);
        node.onKillClients(() -> {
            session.end();
            if (world.oneIn(4)) {
                goSilent();
            } else {
                cut();
            }
        });
    }

    Node node() {
        return node;
    }

    @Override
    public void send(Command command, CompletableFuture<List<Object>> reply) {
        send(new Session.Message(command.name().name(), command.arguments()), reply);
    }

    private CompletableFuture<?> send(String command) {
        CompletableFuture<List<Object>> reply = new CompletableFuture<>();
        send(new Session.Message(command, List.of()), reply);
        return reply;
    }

    private void send(Session.Message message, CompletableFuture<List<Object>> reply) {
        if (!open) {
            reply.completeExceptionally(new ClosedChannelException());
            return;
        }
        unanswered.add(reply);
        maybeStrike(message);
        if (!losesRequests) {
            lastRequestNanos = Math.max(lastRequestNanos, world.now() + weather.latencyNanos());
            world.after(lastRequestNanos - world.now(), () -> session.receive(message));
        }
    }

    @Override
    public void reply(Session.Message request, Object reply) {
        maybeStrike(request);
        toClient(() -> {
            if (reply instanceof ErrorReply error) {
                unanswered.remove().completeExceptionally(error.toException());
            } else {
                unanswered.remove().complete(new ArrayList<>((List<?>) reply));
            }
        });
    }

    private void toClient(Runnable arrival) {
        if (!losesReplies) {
            lastReplyNanos = Math.max(lastReplyNanos, world.now() + weather.latencyNanos());
            world.after(lastReplyNanos - world.now(), () -> {
                if (open) {
                    arrival.run();
                }
            });
        }
    }

    private void maybeStrike(Session.Message message) {
        if ((message.isScript() || message.name().equals("WAIT")) && weather.strikes()) {
            strike();
        }
    }

    /** Applies one fault, chosen by chance. */
    void strike() {
        long lateNanos = world.now() + world.between(10, world.oneIn(3) ? 3_000 : 400);
        switch (world.below(5)) {
            case 0 -> noting("is cut", this::cut);
            case 1 -> noting("goes silent", this::goSilent);
            case 2 -> noting("loses its replies", () -> losesReplies = true);
            case 3 -> noting("delays requests", () -> lastRequestNanos = Math.max(lastRequestNanos, lateNanos));
            default -> noting("delays replies", () -> lastReplyNanos = Math.max(lastReplyNanos, lateNanos));
        }
    }

    private void noting(String what, Runnable fault) {
        world.note(name + " " + what);
        fault.run();
    }

    void holdUntil(long nanos) {
        lastRequestNanos = Math.max(lastRequestNanos, nanos);
        lastReplyNanos = Math.max(lastReplyNanos, nanos);
    }

    private void goSilent() {
        losesRequests = true;
        losesReplies = true;
    }

    private void cut() {
        toClient(this::disconnect);
        goSilent();
    }

    private void disconnect() {
        open = false;
        // A driver may report the disconnection before or after it fails the commands.
        world.after(world.below(2), () -> onDisconnect.forEach(Runnable::run));
        world.after(0, () -> {
            while (!unanswered.isEmpty()) {
                unanswered.remove().completeExceptionally(new ClosedChannelException());
            }
        });
    }

    @Override
    public CompletableFuture<?> close() {
        released = true;
        if (open) {
            world.noteQuietly(name.hashCode());
            world.reachIf(losesReplies && !unanswered.isEmpty(), Milestone.SILENT_CONNECTION_DROPPED);
            disconnect();
        }
        return CompletableFuture.completedFuture(true);
    }

    /** Returns whether the client has closed it, which it must do even if the server hung up first. */
    boolean isReleased() {
        return released;
    }

    @Override
    public CompletableFuture<?> ping() {
        return send("PING");
    }

    /** The client has one channel, so its name is ignored. */
    @Override
    public CompletableFuture<?> subscribe(String channel, Consumer<String> listener) {
        return send("SUBSCRIBE").thenRun(() -> subscriber = listener);
    }

    boolean isSubscribed() {
        return subscriber != null;
    }

    @Override
    public void publish(String message) {
        weather.publish(node, message);
    }

    void push(String message) {
        toClient(() -> subscriber.accept(message));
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
        onDisconnect.add(task);
    }

    @Override
    public String toString() {
        return name;
    }
}

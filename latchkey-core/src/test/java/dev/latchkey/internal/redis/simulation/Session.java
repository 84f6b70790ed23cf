package dev.latchkey.internal.redis.simulation;

import static dev.latchkey.internal.redis.simulation.World.millis;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.connection.ErrorReply;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/** A server's end of one socket. It runs commands in order, and none while a {@code WAIT} blocks it. */
final class Session {
    private static final List<Object> OK = Deployment.array("OK");
    private static final ErrorReply PROXY_ERROR = new ErrorReply("ERR upstream failure");

    private final World world;
    private final Deployment deployment;
    private final Scripts scripts;
    private final Node node;
    private final Peer peer;
    private final Queue<Message> inbox = new ArrayDeque<>();
    private Message blockedBy;
    private boolean asking;
    private boolean ended;
    private boolean infoHasFailed;
    private long lastWrite;

    record Message(String name, List<byte[]> arguments) {
        String text(int index) {
            return new String(arguments.get(index), UTF_8);
        }

        boolean isScript() {
            return name.startsWith("EVAL");
        }
    }

    /** The way out of the server. Its {@code toString} names the socket. */
    interface Peer {
        /** Takes an array or an {@link ErrorReply}. */
        void reply(Message request, Object reply);

        void publish(String message);
    }

    Session(Deployment deployment, Scripts scripts, Node node, Peer peer) {
        this.world = deployment.world;
        this.deployment = deployment;
        this.scripts = scripts;
        this.node = node;
        this.peer = peer;
    }

    void receive(Message message) {
        inbox.add(message);
        drain();
    }

    void end() {
        ended = true;
    }

    private void drain() {
        while (!ended && blockedBy == null && !inbox.isEmpty()) {
            Message message = inbox.remove();
            world.noteQuietly(message.name().hashCode() + node.port);
            Object reply = execute(message);
            asking = message.name().equals("ASKING");
            if (reply != null) {
                peer.reply(message, reply);
            }
        }
    }

    /** Returns null if the reply comes later. */
    private Object execute(Message message) {
        if (node.refusal == Milestone.BUSY && !message.isScript()) {
            return new ErrorReply("BUSY Redis is busy running a script.");
        }
        boolean proxyFails = world.now() < node.proxyFailingUntilNanos && world.oneIn(2);
        return switch (message.name()) {
            case "PING", "ASKING", "SUBSCRIBE" -> OK;
            case "INFO" -> info(message, proxyFails);
            case "CLUSTER", "SENTINEL" -> deployment.describe(node, message.text(0));
            case "EVAL", "EVALSHA" -> proxyFails ? failInProxy(message) : eval(message);
            case "WAIT" -> proxyFails ? PROXY_ERROR : await(message);
            case "PUBLISH" -> {
                peer.publish(message.text(1));
                yield Deployment.array(0);
            }
            default -> throw new AssertionError("The model does not know " + message.name());
        };
    }

    /** Fails at most once on a socket, since a client rightly takes a second error for a denial of {@code INFO}. */
    private Object info(Message message, boolean proxyFails) {
        if (proxyFails && !infoHasFailed) {
            infoHasFailed = true;
            return PROXY_ERROR;
        }
        return Deployment.array(node.info(message.arguments().isEmpty()));
    }

    private Object failInProxy(Message message) {
        if (world.oneIn(2)) {
            eval(message);
        }
        world.note(peer + ": the proxy answers a script with an error");
        world.reach(Milestone.PROXY_ERROR);
        return PROXY_ERROR;
    }

    private Object eval(Message message) {
        int firstArgument = 2 + Integer.parseInt(message.text(1));
        List<byte[]> keys = message.arguments().subList(2, firstArgument);
        List<String> arguments = new ArrayList<>();
        for (int i = firstArgument; i < message.arguments().size() - 1; i++) { // The last is the envelope's guard.
            arguments.add(message.text(i));
        }
        String refusal = deployment.redirect(node, keys, asking);
        if (refusal == null && node.refusal != null) {
            refusal = node.refusal + " Refused.";
        }
        if (message.text(2).endsWith(":absent")) {
            return refusal == null ? Deployment.array(node.runId()) : new ErrorReply(refusal); // identify.lua
        } else if (message.text(2).contains(":server")) {
            boolean getsThrough = refusal == null || refusal.startsWith("OOM") || refusal.startsWith("MISCONF");
            return getsThrough ? scripts.joinGrace(node, arguments) : new ErrorReply(refusal);
        }
        Object reply = refusal == null ? runRequests(message, arguments) : refuse(refusal);
        world.note(peer + ": " + arguments + (reply instanceof ErrorReply error ? " " + error.text() : " ran"));
        return reply;
    }

    private Object runRequests(Message message, List<String> requests) {
        node.hasScript |= message.name().equals("EVAL");
        if (!node.hasScript) {
            return refuse("NOSCRIPT No matching script.");
        } else if (!node.isPrimary()) {
            return refuse("READONLY You can't write against a read only replica.");
        }
        world.reachIf(asking, Milestone.RAN_AFTER_ASKING);
        lastWrite = node.stream().append();
        return scripts.runRequests(node, requests, lastWrite);
    }

    private ErrorReply refuse(String text) {
        ErrorReply reply = new ErrorReply(text);
        world.reach(Milestone.valueOf(reply.code()));
        return reply;
    }

    /** As on Redis 8, {@code WAIT} covers only this socket's own writes. */
    private Object await(Message wait) {
        if (!node.isPrimary()) {
            return new ErrorReply("ERR WAIT cannot be used with replica instances.");
        }
        blockedBy = wait;
        world.after(0, () -> unblock(wait, false));
        world.after(millis(Long.parseLong(wait.text(1))), () -> unblock(wait, true));
        return null;
    }

    @SuppressWarnings("ReferenceEquality") // A later WAIT may have the same arguments.
    private void unblock(Message wait, boolean timedOut) {
        if (blockedBy != wait || ended) {
            return;
        }
        Object reply = new ErrorReply("UNBLOCKED force unblock from blocking operation, instance state changed");
        if (node.isPrimary()) {
            int count = node.stream().attachedWith(lastWrite);
            boolean isShort = count < Integer.parseInt(wait.text(0));
            if (isShort && !timedOut) {
                node.stream().watch(() -> unblock(wait, false));
                return;
            }
            world.reachIf(isShort, Milestone.WAIT_CAME_BACK_SHORT);
            world.note(peer + ": WAIT " + wait.text(0) + " " + wait.text(1) + " gives " + count);
            reply = Deployment.array(count);
        }
        blockedBy = null;
        peer.reply(wait, reply);
        drain();
    }
}

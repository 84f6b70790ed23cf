package dev.latchkey.localredis;

import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Relays the gossip between cluster nodes, so that one node can be partitioned from the rest. Each node announces a
 * relay's port as its bus port, and the first message on a connection tells which node opened it.
 *
 * <p>One thread does all the I/O; others only add relays and change the set of admitted nodes. Nodes reconnect when a
 * reply is late, so on a busy machine a thread for each connection would fall ever further behind.
 */
final class ClusterBus implements AutoCloseable {
    private static final int SENDER_OFFSET = 40;
    private static final int ID_LENGTH = 40;
    private static final int BUFFER_BYTES = 16_384;

    private final Set<String> admitted = ConcurrentHashMap.newKeySet();
    private final Selector selector;
    private volatile boolean closed;

    ClusterBus() {
        try {
            selector = Selector.open();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot start the cluster's relay", e);
        }
        DaemonThreads.start("cluster-bus", this::run);
    }

    /** Opens the relay to a node's real bus port. It passes nothing until it has been told the node's id. */
    Relay relayTo(int busPort) {
        try {
            return new Relay(busPort);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot listen on " + Loopback.HOST, e);
        }
    }

    /** A connection to or from a node that is not admitted is closed at its next message. */
    void admit(String nodeId, boolean admit) {
        if (admit) {
            admitted.add(nodeId);
        } else {
            admitted.remove(nodeId);
        }
    }

    private void run() {
        try (selector) {
            while (!closed) {
                selector.select(key -> ((Runnable) key.attachment()).run());
            }
            selector.keys().forEach(key -> Closeables.closeQuietly(key.channel()));
        } catch (IOException e) {
            throw new UncheckedIOException("The cluster's relay has failed", e);
        }
    }

    @Override
    public void close() {
        closed = true;
        selector.wakeup();
    }

    /** The listener in front of one node. */
    final class Relay {
        private final ServerSocketChannel listener = ServerSocketChannel.open();
        private final int busPort;
        private volatile String nodeId = "";

        private Relay(int busPort) throws IOException {
            this.busPort = busPort;
            listener.bind(Loopback.address(0)).configureBlocking(false).register(selector, OP_ACCEPT, (Runnable)
                    this::accept);
            selector.wakeup();
        }

        int port() {
            return listener.socket().getLocalPort();
        }

        void identify(String id) {
            nodeId = id;
            admit(id, true);
        }

        private void accept() {
            try {
                for (SocketChannel caller = listener.accept(); caller != null; caller = listener.accept()) {
                    new RelayedConnection(caller, nodeId).dial(busPort);
                }
            } catch (IOException e) {
                // The caller left before it was accepted.
            }
        }
    }

    /** One node's connection to another. After any failure both ends are closed, and the caller tries again. */
    private final class RelayedConnection implements Runnable {
        private final ByteBuffer requests = ByteBuffer.allocate(BUFFER_BYTES);
        private final ByteBuffer replies = ByteBuffer.allocate(BUFFER_BYTES);
        private final SocketChannel callee = SocketChannel.open();
        private final SocketChannel caller;
        private final String calleeId;
        private String callerId = "";

        RelayedConnection(SocketChannel caller, String calleeId) throws IOException {
            this.caller = caller;
            this.calleeId = calleeId;
        }

        void dial(int busPort) {
            try {
                for (SocketChannel end : List.of(caller, callee)) {
                    end.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
                }
                callee.connect(Loopback.address(busPort));
                callee.register(selector, OP_CONNECT, this);
                run();
            } catch (IOException e) {
                hangUp();
            }
        }

        @Override
        public void run() {
            try {
                if (callee.finishConnect()) {
                    pass();
                }
            } catch (IOException e) {
                hangUp();
            }
        }

        private void pass() throws IOException {
            if (caller.read(requests) < 0 || callee.read(replies) < 0) {
                throw new EOFException();
            }
            if (callerId.isEmpty() && requests.position() >= SENDER_OFFSET + ID_LENGTH) {
                callerId = new String(requests.array(), SENDER_OFFSET, ID_LENGTH, ISO_8859_1);
            }
            if (callerId.isEmpty()) {
                caller.register(selector, OP_READ, this);
                callee.register(selector, OP_READ, this);
            } else if (admitted.contains(callerId) && admitted.contains(calleeId)) {
                callee.write(requests.flip());
                caller.write(replies.flip());
                requests.compact();
                replies.compact();
                watch(caller, requests, replies);
                watch(callee, replies, requests);
            } else {
                hangUp();
            }
        }

        private void watch(SocketChannel end, ByteBuffer from, ByteBuffer to) throws IOException {
            end.register(selector, (from.hasRemaining() ? OP_READ : 0) | (to.position() > 0 ? OP_WRITE : 0), this);
        }

        private void hangUp() {
            Closeables.closeQuietly(caller);
            Closeables.closeQuietly(callee);
        }
    }
}

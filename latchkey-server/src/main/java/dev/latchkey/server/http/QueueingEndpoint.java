package dev.latchkey.server.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.latchkey.server.http.Backlog.Lane;
import dev.latchkey.server.http.ClientConnection.State;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.Lock;
import java.util.regex.Pattern;
import org.apache.tomcat.util.net.NioChannel;
import org.apache.tomcat.util.net.NioEndpoint;
import org.apache.tomcat.util.net.SocketBufferHandler;
import org.apache.tomcat.util.net.SocketEvent;
import org.apache.tomcat.util.net.SocketWrapperBase;
import org.jspecify.annotations.Nullable;

/**
 * Tomcat's sockets, each with a {@link ClientConnection}. It gives each socket's events to the {@link Workers}, in the
 * lane that the request's first bytes suggest. The lane decides only when a request is read: what it may do, and whether it
 * gets a place, is up to the {@link AdmissionInterceptor}.
 */
final class QueueingEndpoint extends NioEndpoint {
    private static final Pattern ORDER_CALL =
            Pattern.compile("(?:PUT|POST) /[^/ ]++/sales/[^/ ]++/(?:orders|refunds)/");

    /** Every open connection has both, so at Tomcat's 8 KB each they could fill half of a heap of 256 MB. */
    private static final int READ_BUFFER_BYTES = 2 << 10;

    private static final int WRITE_BUFFER_BYTES = 4 << 10;

    /** Tomcat reads for as long as bytes keep coming, so a few callers could otherwise keep all the workers. */
    private static final int MAX_READS_PER_TASK = 8;

    private @Nullable ConnectionLimiter limiter;
    private @Nullable Workers workers;

    void serveWith(ConnectionLimiter limiter, Workers workers) {
        this.limiter = limiter;
        this.workers = workers;
        setExecutor(workers);
        getSocketProperties().setAppReadBufSize(READ_BUFFER_BYTES);
        getSocketProperties().setAppWriteBufSize(WRITE_BUFFER_BYTES);
    }

    Workers workers() {
        return Objects.requireNonNull(workers);
    }

    static ClientConnection connectionOf(SocketWrapperBase<?> socket) throws IOException {
        ClientConnection connection = connectionIfOpen(socket);
        if (connection == null) {
            throw new IOException("The connection is closed.");
        }
        return connection;
    }

    private static @Nullable ClientConnection connectionIfOpen(SocketWrapperBase<?> socket) {
        return socket.getSocket() instanceof Channel channel ? channel.connection : null;
    }

    /** Returns an executor whose tasks never overlap with the socket's events, and are dropped once it is closed. */
    Executor executorOf(SocketWrapperBase<?> socket) {
        return task -> workers().submit(Lane.FIRST, 0, exclusive(socket, task));
    }

    @Override
    public boolean processSocket(@Nullable SocketWrapperBase<NioChannel> socket, SocketEvent event, boolean dispatch) {
        if (socket == null || !dispatch) {
            return super.processSocket(socket, event, false);
        }
        Runnable process = exclusive(socket, () -> super.processSocket(socket, event, false));
        ClientConnection connection = event == SocketEvent.OPEN_READ ? connectionIfOpen(socket) : null;
        if (connection != null && connection.state() == State.IDLE) {
            executorOf(socket).execute(() -> chooseLane(socket, connection, process));
        } else if (connection != null && connection.isOrder()) {
            workers().submit(Lane.BEGUN_ORDER, connection.sinceNanos(), process);
        } else {
            workers().execute(process);
        }
        return true;
    }

    private void chooseLane(SocketWrapperBase<?> socket, ClientConnection connection, Runnable process) {
        String start = socket.getCurrentProcessor() == null ? readStart(socket) : "";
        if (start.isEmpty()) {
            workers().handOn(Lane.OTHER, 0, process);
            return;
        }
        // While it waits for a worker it must not count as unfinished, or a burst of requests would be cut.
        connection.enterQueue();
        handOn(connection, start, () -> {
            connection.leaveQueue();
            process.run();
        });
    }

    /**
     * Queues a request whose start was read along with the one before it. It counts as unfinished meanwhile, since it keeps
     * that one's buffers. Must be the last act of a task.
     */
    void queuePipelined(SocketWrapperBase<?> socket, String start) throws IOException {
        ClientConnection connection = connectionOf(socket);
        connection.beginRequest();
        handOn(connection, start, exclusive(socket, () -> socket.processSocket(SocketEvent.OPEN_READ, false)));
    }

    private void handOn(ClientConnection connection, String start, Runnable process) {
        boolean order = ORDER_CALL.matcher(start).lookingAt();
        if (order) {
            connection.markAsOrder();
        }
        workers().handOn(order ? Lane.NEW_ORDER : Lane.OTHER, connection.sinceNanos(), process);
    }

    /** Reads into the socket's own buffer, where Tomcat finds the bytes later. */
    private static String readStart(SocketWrapperBase<?> socket) {
        try {
            return socket.isReadyForRead() ? unread(socket) : "";
        } catch (IOException callerHasGone) {
            // Tomcat's own read will fail too, and close the socket.
            return "";
        }
    }

    /** Returns what is in the socket's own buffer, and leaves it there. */
    static String unread(SocketWrapperBase<?> socket) {
        SocketBufferHandler buffers = socket.getSocketBufferHandler();
        buffers.configureReadBufferForRead();
        return ISO_8859_1.decode(buffers.getReadBuffer().duplicate()).toString();
    }

    private Runnable exclusive(SocketWrapperBase<?> socket, Runnable task) {
        return () -> {
            Lock lock = socket.getLock();
            if (!lock.tryLock()) {
                workers().beginBlocking();
                lock.lock();
                workers().endBlocking();
            }
            try {
                if (!socket.isClosed() && socket.getSocket() instanceof Channel channel) {
                    channel.readsLeft = MAX_READS_PER_TASK;
                    task.run();
                }
            } finally {
                lock.unlock();
            }
        };
    }

    @Override
    protected NioChannel createChannel(SocketBufferHandler buffers) {
        return new Channel(buffers, Objects.requireNonNull(limiter));
    }

    /** Tomcat uses a channel for one socket after another, and resets it to null in between. */
    private static final class Channel extends NioChannel {
        private final ConnectionLimiter limiter;
        private volatile @Nullable ClientConnection connection;

        /** Guarded by the socket's lock. */
        private int readsLeft;

        Channel(SocketBufferHandler buffers, ConnectionLimiter limiter) {
            super(buffers);
            this.limiter = limiter;
        }

        @Override
        public void reset(@Nullable SocketChannel socket, NioEndpoint.@Nullable NioSocketWrapper wrapper)
                throws IOException {
            super.reset(socket, wrapper);
            forget();
            connection = socket == null ? null : limiter.accept(socket);
        }

        @Override
        public int read(ByteBuffer into) throws IOException {
            if (readsLeft == 0) {
                // Tomcat hands the socket to its poller, which finds it readable and queues another task.
                return 0;
            }
            readsLeft--;
            int count = super.read(into);
            ClientConnection present = connection;
            if (count > 0 && present != null) {
                present.beginRequest();
            }
            return count;
        }

        @Override
        public void close() throws IOException {
            forget();
            super.close();
        }

        private void forget() {
            ClientConnection present = connection;
            if (present != null) {
                present.closed();
            }
        }
    }
}

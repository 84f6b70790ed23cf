package dev.latchkey.server.http;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.connector.CoyoteAdapter;
import org.apache.coyote.ActionCode;
import org.apache.coyote.Adapter;
import org.apache.coyote.ContinueResponseTiming;
import org.apache.coyote.Processor;
import org.apache.coyote.Request;
import org.apache.coyote.Response;
import org.apache.coyote.http11.Http11NioProtocol;
import org.apache.coyote.http11.Http11Processor;
import org.apache.tomcat.util.net.AbstractEndpoint.Handler.SocketState;
import org.apache.tomcat.util.net.NioChannel;
import org.apache.tomcat.util.net.NioEndpoint;
import org.apache.tomcat.util.net.SocketBufferHandler;
import org.apache.tomcat.util.net.SocketWrapperBase;
import org.jspecify.annotations.Nullable;

/**
 * Tomcat's HTTP/1.1, with what its settings and the servlet API cannot do. Each socket has a {@link Connection}, whose
 * time runs from a request's first byte; Tomcat limits only the silence between bytes. And a request that Tomcat answers
 * itself, such as {@code TRACE} or {@code OPTIONS *}, never makes a thread wait for its caller.
 */
public final class WatchedProtocol extends Http11NioProtocol {
    /** Tomcat keeps the notes up to 8 for itself. */
    private static final int SOCKET_NOTE = 12;

    private static final long NO_WAIT_MILLIS = 1;
    private static final long NO_TIMEOUT = -1;

    private @Nullable Adapter impatient;

    /** Tomcat creates it by name. */
    public WatchedProtocol() {
        super(new Endpoint());
    }

    /** Must be called before the connector starts. */
    void watch(Connector connector, Connections connections) {
        impatient = new ImpatientAdapter(connector);
        ((Endpoint) getEndpoint()).connectionLimits = connections;
        setMaxConnections(connections.limits().connections());
        setContinueResponseTiming(ContinueResponseTiming.ON_REQUEST_BODY_READ.toString());
    }

    static Connection connectionOf(Request request) throws IOException {
        if (socketOf(request).getSocket() instanceof Channel channel && channel.connection != null) {
            return channel.connection;
        }
        throw new IOException("The connection is closed.");
    }

    /** Leaves it to the request's time limit to end a write that does not block. */
    static void allowSlowWrite(Request request) {
        socketOf(request).setWriteTimeout(NO_TIMEOUT);
    }

    private static SocketWrapperBase<?> socketOf(Request request) {
        return (SocketWrapperBase<?>) request.getNote(SOCKET_NOTE);
    }

    @Override
    protected Processor createProcessor() {
        return new Http11Processor(this, Objects.requireNonNull(impatient)) {
            @Override
            public SocketState service(SocketWrapperBase<?> socket) throws IOException {
                getRequest().setNote(SOCKET_NOTE, socket);
                SocketState next = super.service(socket);
                if (next == SocketState.LONG && !isAsync()) {
                    // Part of a request is waiting for the rest, and may have been read along with the one before it.
                    connectionOf(getRequest()).begin();
                }
                return next;
            }
        };
    }

    private static final class ImpatientAdapter extends CoyoteAdapter {
        ImpatientAdapter(Connector connector) {
            super(connector);
        }

        @Override
        public void service(Request request, Response response) throws Exception {
            Connection connection = connectionOf(request);
            // A pipelined request was read along with the one before it.
            connection.begin();
            socketOf(request).setWriteTimeout(NO_WAIT_MILLIS);
            super.service(request, response);
            AtomicBoolean goesOn = new AtomicBoolean();
            request.action(ActionCode.ASYNC_IS_ASYNC, goesOn);
            if (!goesOn.get()) {
                connection.rest();
                if (!request.isFinished()) {
                    request.action(ActionCode.DISABLE_SWALLOW_INPUT, null);
                }
            }
        }
    }

    private static final class Endpoint extends NioEndpoint {
        private @Nullable Connections connectionLimits;

        @Override
        protected NioChannel createChannel(SocketBufferHandler buffers) {
            return new Channel(buffers, Objects.requireNonNull(connectionLimits));
        }
    }

    /** Tomcat uses a channel for one socket after another, and resets it to null in between. */
    private static final class Channel extends NioChannel {
        private final Connections all;
        private volatile @Nullable Connection connection;

        Channel(SocketBufferHandler buffers, Connections all) {
            super(buffers);
            this.all = all;
        }

        @Override
        public void reset(@Nullable SocketChannel socket, NioEndpoint.@Nullable NioSocketWrapper wrapper)
                throws IOException {
            super.reset(socket, wrapper);
            forget();
            connection = socket == null ? null : all.accept(socket);
        }

        @Override
        public int read(ByteBuffer into) throws IOException {
            int count = super.read(into);
            Connection present = connection;
            if (count > 0 && present != null) {
                present.begin();
            }
            return count;
        }

        @Override
        public void close() throws IOException {
            forget();
            super.close();
        }

        private void forget() {
            Connection present = connection;
            if (present != null) {
                present.closed();
            }
        }
    }
}

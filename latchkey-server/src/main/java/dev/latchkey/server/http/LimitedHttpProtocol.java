package dev.latchkey.server.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.Executor;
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
import org.apache.tomcat.util.net.NioEndpoint.NioSocketWrapper;
import org.apache.tomcat.util.net.SocketWrapperBase;
import org.jspecify.annotations.Nullable;

/**
 * Tomcat's HTTP/1.1, with two limits that neither its settings nor the servlet API offer. First, each socket has a
 * {@link ClientConnection}, whose time limit runs from a request's first byte; Tomcat limits only the silence between
 * bytes. Second, a request that Tomcat answers itself, such as {@code TRACE} or {@code OPTIONS *}, never makes a thread
 * wait for its caller.
 */
public final class LimitedHttpProtocol extends Http11NioProtocol {
    /** Tomcat keeps the notes up to 8 for itself. */
    private static final int SOCKET_NOTE = 12;

    private static final long NO_WAIT_MILLIS = 1;
    private static final long NO_TIMEOUT = -1;

    private @Nullable Adapter nonWaitingAdapter;

    /** Tomcat creates it by name. */
    public LimitedHttpProtocol() {
        super(new QueueingEndpoint());
    }

    /** Must be called before the connector starts. */
    void limitBy(Connector connector, ConnectionLimiter limiter, Workers workers) {
        nonWaitingAdapter = new NonWaitingAdapter(connector);
        endpoint().serveWith(limiter, workers);
        setMaxConnections(limiter.limits().connections());
        setContinueResponseTiming(ContinueResponseTiming.ON_REQUEST_BODY_READ.toString());
    }

    static ClientConnection connectionOf(Request request) throws IOException {
        return QueueingEndpoint.connectionOf(socketOf(request));
    }

    /** Returns an executor whose tasks may use this request as Tomcat's own threads do. */
    Executor executorOf(Request request) {
        return endpoint().executorOf(socketOf(request));
    }

    void cancelOnHangUp(Request request, PendingAnswer call) {
        new HangUpWatch(endpoint(), socketOf(request), call).checkLater();
    }

    /** A graceful stop begins here, and from then on Tomcat closes any connection whose request it has not parsed. */
    @Override
    public void pause() throws Exception {
        endpoint().workers().awaitQueuedOrders();
        super.pause();
    }

    private QueueingEndpoint endpoint() {
        return (QueueingEndpoint) getEndpoint();
    }

    /** Turns off Tomcat's write timeout for a non-blocking write, which the request's time limit covers. */
    static void allowSlowWrite(Request request) {
        socketOf(request).setWriteTimeout(NO_TIMEOUT);
    }

    /**
     * Turns off Tomcat's read timeout, and returns what turns it on again. After a body that came in parts, Tomcat may still
     * be waiting to read, and would take a long call for a silent caller.
     */
    static Runnable suspendReadTimeout(Request request) {
        NioSocketWrapper socket = (NioSocketWrapper) socketOf(request);
        long timeoutMillis = socket.getReadTimeout();
        socket.setReadTimeout(NO_TIMEOUT);
        return () -> {
            socket.updateLastRead();
            socket.setReadTimeout(timeoutMillis);
        };
    }

    private static SocketWrapperBase<?> socketOf(Request request) {
        return (SocketWrapperBase<?>) request.getNote(SOCKET_NOTE);
    }

    @Override
    protected Processor createProcessor() {
        return new Http11Processor(this, Objects.requireNonNull(nonWaitingAdapter)) {
            private boolean justAnswered;

            @Override
            protected SocketState dispatchEndRequest() {
                SocketState next = super.dispatchEndRequest();
                justAnswered = next == SocketState.OPEN;
                return next;
            }

            @Override
            public SocketState service(SocketWrapperBase<?> socket) throws IOException {
                if (justAnswered) {
                    // Tomcat would go on to the caller's next request, which would pass the queue.
                    justAnswered = false;
                    ByteBuffer leftover = getLeftoverInput();
                    String start = leftover == null
                            ? QueueingEndpoint.unread(socket)
                            : ISO_8859_1.decode(leftover).toString();
                    if (start.isEmpty()) {
                        // Tomcat counts a connection's silence from the read that is left out here.
                        ((NioSocketWrapper) socket).updateLastRead();
                        return SocketState.OPEN;
                    } else if (!start.isBlank()) {
                        endpoint().queuePipelined(socket, start);
                        return SocketState.SUSPENDED;
                    }
                }
                getRequest().setNote(SOCKET_NOTE, socket);
                SocketState next = super.service(socket);
                if (next == SocketState.LONG && !isAsync()) {
                    // The request is incomplete. Its start may have been read along with the request before it.
                    connectionOf(getRequest()).beginRequest();
                }
                return next;
            }
        };
    }

    private static final class NonWaitingAdapter extends CoyoteAdapter {
        NonWaitingAdapter(Connector connector) {
            super(connector);
        }

        @Override
        public void service(Request request, Response response) throws Exception {
            ClientConnection connection = connectionOf(request);
            // A pipelined request was read along with the one before it.
            connection.beginRequest();
            socketOf(request).setWriteTimeout(NO_WAIT_MILLIS);
            super.service(request, response);
            AtomicBoolean goesOn = new AtomicBoolean();
            request.action(ActionCode.ASYNC_IS_ASYNC, goesOn);
            if (!goesOn.get()) {
                connection.endRequest();
                if (!request.isFinished()) {
                    request.action(ActionCode.DISABLE_SWALLOW_INPUT, null);
                }
            }
        }
    }
}

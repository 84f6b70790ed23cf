package dev.latchkey.server.http;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.tomcat.util.net.SocketWrapperBase;

/**
 * Cancels a {@link LongPoll} call whose caller has hung up. Tomcat does not watch the socket of a request that it has
 * read, so this tries to read from it at intervals. Asking Tomcat's poller instead would leave an interest behind that
 * cannot be withdrawn, and the next request could be dispatched twice.
 *
 * <p>The bytes of a pipelined request stay in the socket's buffer for Tomcat. They hide a hang-up that follows them, and
 * that wait then runs to its end.
 */
final class HangUpWatch {
    private static final long INTERVAL_MILLIS = 200;
    private static final Executor LATER =
            CompletableFuture.delayedExecutor(INTERVAL_MILLIS, MILLISECONDS, Runnable::run);
    private static final Problem HUNG_UP = Problem.Code.INVALID_REQUEST.because(
            "The caller closed its side of the connection, which ends a wait. Keep it open until the answer arrives.");

    private final QueueingEndpoint endpoint;
    private final SocketWrapperBase<?> socket;
    private final PendingAnswer call;

    HangUpWatch(QueueingEndpoint endpoint, SocketWrapperBase<?> socket, PendingAnswer call) {
        this.endpoint = endpoint;
        this.socket = socket;
        this.call = call;
    }

    void checkLater() {
        LATER.execute(this::check);
    }

    private void check() {
        if (call.isKnown()) {
            return;
        } else if (socket.isClosed()) {
            endpoint.workers().execute(() -> call.cancel(HUNG_UP));
        } else {
            endpoint.executorOf(socket).execute(this::read);
            checkLater();
        }
    }

    private void read() {
        try {
            // Once the answer is known, the socket may already serve the next request.
            if (!call.isKnown()) {
                socket.isReadyForRead();
            }
        } catch (IOException endOfStream) {
            call.cancel(HUNG_UP);
        }
    }
}

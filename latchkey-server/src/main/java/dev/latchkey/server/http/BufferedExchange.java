package dev.latchkey.server.http;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.IOException;
import org.apache.catalina.Valve;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.coyote.BadRequestException;
import org.apache.coyote.ContinueResponseTiming;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.util.ContentCachingResponseWrapper;

/**
 * One request and its answer, in three steps: the body is read into memory, the call runs and answers into memory, and
 * the answer is written. Reading and writing never block. So only the middle step holds a thread and a permit of the
 * {@link AdmissionInterceptor}, and a slow caller cannot prolong it. A call with a {@link PendingAnswer} gives up its
 * thread within that step, and a worker takes up the exchange again when the answer is known.
 *
 * <p>A body that will be refused is read to its end too, since many clients see no answer until they have sent it all.
 * Tomcat calls the listeners under the socket's lock, which that worker takes too, so there is no other.
 */
final class BufferedExchange implements ReadListener, WriteListener {
    /** Past this, the refusal is sent at once and the connection closed. */
    private static final int MAX_DISCARDED_BYTES = 16 << 20;

    private static final int PART_BYTES = 8 << 10;
    private static final Problem BAD_CHUNKS =
            Problem.Code.INVALID_REQUEST.because("The body's chunks are malformed. Send it with a Content-Length.");

    private final Request request;
    private final Response response;
    private final Valve call;
    private final ClientConnection connection;
    private final BufferedRequest body;

    private @Nullable AsyncContext async;
    private boolean called;
    private @Nullable Runnable resumeReadTimeout;
    private byte @Nullable [] unwritten;
    private int unreservedBytes;
    private boolean flushed;

    BufferedExchange(Request request, Response response, Role caller, Valve call) throws IOException {
        this.request = request;
        this.response = response;
        this.call = call;
        this.connection = LimitedHttpProtocol.connectionOf(request.getCoyoteRequest());
        connection.setRole(caller);
        this.body = new BufferedRequest(request.getRequest(), connection, this::goAsync);
    }

    void start() throws IOException {
        // Taking the stream also keeps Tomcat from reading a form for parameters.
        ServletInputStream in = request.getInputStream();
        if (in.isFinished() || request.getContentLengthLong() > MAX_DISCARDED_BYTES) {
            runCall();
        } else {
            response.sendAcknowledgement(ContinueResponseTiming.ALWAYS);
            goAsync();
            in.setReadListener(this);
        }
    }

    @Override
    public void onDataAvailable() throws IOException {
        ServletInputStream in = request.getInputStream();
        long announced = request.getContentLengthLong();
        byte[] part = new byte[announced > 0 ? (int) Math.min(announced, PART_BYTES) : PART_BYTES];
        while (!called && in.isReady()) {
            int count = in.read(part);
            if (count < 0) {
                return;
            }
            body.append(part, count);
            if (body.length() > MAX_DISCARDED_BYTES) {
                runCall();
            }
        }
    }

    @Override
    public void onAllDataRead() throws IOException {
        if (!called) {
            runCall();
        }
    }

    private void runCall() throws IOException {
        called = true;
        resumeReadTimeout = LimitedHttpProtocol.suspendReadTimeout(request.getCoyoteRequest());
        if (!request.isFinished()) {
            response.setHeader(HttpHeaders.CONNECTION, "close");
        }
        ContentCachingResponseWrapper answer = new ContentCachingResponseWrapper(response.getResponse());
        if (connection.startWork()) {
            invoke(answer);
        }
        PendingAnswer pending = PendingAnswer.of(request);
        if (pending == null) {
            write(answer);
        } else {
            goAsync();
            LimitedHttpProtocol protocol =
                    (LimitedHttpProtocol) request.getConnector().getProtocolHandler();
            pending.sendWith(known -> resume(known, answer), protocol.executorOf(request.getCoyoteRequest()));
            if (pending.isLongPoll()) {
                protocol.cancelOnHangUp(request.getCoyoteRequest(), pending);
            }
        }
    }

    private void resume(PendingAnswer.Answer known, ContentCachingResponseWrapper answer) {
        if (async == null) {
            // An error has ended the exchange, and Tomcat may have given its request to another.
            return;
        }
        try {
            known.send(request, answer);
            write(answer);
        } catch (IOException | RuntimeException e) {
            connection.cut();
            finish();
        }
    }

    private void write(ContentCachingResponseWrapper answer) throws IOException {
        connection.endWork();
        if (response.isError()) {
            // The ProblemValve answers.
            finish();
            return;
        }
        unwritten = answer.getContentAsByteArray();
        unreservedBytes = unwritten.length;
        answer.resetBuffer();
        response.setContentLength(unreservedBytes);
        goAsync();
        LimitedHttpProtocol.allowSlowWrite(request.getCoyoteRequest());
        response.getOutputStream().setWriteListener(this);
    }

    private void invoke(ContentCachingResponseWrapper answer) throws IOException {
        request.setAttribute(TimeLimit.CONNECTION, connection);
        request.setRequest(body);
        response.setResponse(answer);
        try {
            call.invoke(request, response);
        } catch (ServletException e) {
            throw new IOException(e);
        } finally {
            body.release();
        }
    }

    @Override
    public void onWritePossible() throws IOException {
        ServletOutputStream out = response.getOutputStream();
        while (out.isReady()) {
            if (unwritten != null) {
                // Tomcat keeps a copy of what the socket does not take.
                out.write(unwritten);
                unwritten = null;
            } else if (!flushed) {
                out.flush();
                flushed = true;
            } else {
                finish();
                return;
            }
        }
        if (unreservedBytes > PART_BYTES && !connection.reserveMemory(unreservedBytes)) {
            connection.cut();
        }
        unreservedBytes = 0;
    }

    @Override
    public void onError(Throwable failure) {
        if (!called && failure.getClass() == BadRequestException.class) {
            try {
                BAD_CHUNKS.send(response);
                response.flushBuffer();
            } catch (IOException callerHasGone) {
                // Nobody is left to tell.
            }
        }
        finish();
    }

    private AsyncContext goAsync() {
        if (async == null) {
            // The filters need not support it, since they run wholly within the middle step.
            request.setAsyncSupported(true);
            async = request.startAsync();
            // No timeout here: ClientConnection enforces the time limit.
            async.setTimeout(0);
        }
        return async;
    }

    private void finish() {
        if (resumeReadTimeout != null) {
            resumeReadTimeout.run();
            resumeReadTimeout = null;
        }
        connection.endRequest();
        if (async != null) {
            async.complete();
            async = null;
        }
    }
}

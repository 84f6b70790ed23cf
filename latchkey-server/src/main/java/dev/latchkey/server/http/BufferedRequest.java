package dev.latchkey.server.http;

import dev.latchkey.server.http.Problem.Code;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.ByteArrayInputStream;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A request with its body in memory. Memory is reserved as the bytes arrive, not for the announced length. If the body
 * is too large or no memory is left, it is discarded, and the call is refused when it tries to read it.
 */
final class BufferedRequest extends HttpServletRequestWrapper {
    static final int MAX_BYTES = 256 << 10;
    static final int MAX_BULK_BYTES = 4 << 20;
    static final Problem TOO_LARGE = Code.BODY_TOO_LARGE.because(
            "A body may have up to 256 KB, or 4 MB for stock, a recount or a limit group. Send less at a time.");

    /** A body up to this size needs no reservation, so an ordinary order is never refused for lack of memory. */
    private static final int FREE_BYTES = 16 << 10;

    private static final Problem NO_ROOM = Code.OVERLOADED.because(
            "The service is receiving too many large bodies. Nothing was done; try again later.");

    private final ClientConnection connection;
    private final Supplier<AsyncContext> async;
    private byte[] bytes = {};
    private long length;
    private @Nullable Problem refusal;
    private @Nullable ServletInputStream stream;

    BufferedRequest(HttpServletRequest request, ClientConnection connection, Supplier<AsyncContext> async) {
        super(request);
        this.connection = connection;
        this.async = async;
        if (request.getContentLengthLong() > limit()) {
            refusal = TOO_LARGE;
        }
    }

    /** Returns how much has arrived, whether it was kept or not. */
    long length() {
        return length;
    }

    void append(byte[] part, int count) {
        length += count;
        if (refusal != null) {
            return;
        } else if (length > limit()) {
            drop(TOO_LARGE);
        } else if (length > bytes.length && !grow()) {
            drop(NO_ROOM);
        } else {
            System.arraycopy(part, 0, bytes, (int) length - count, count);
        }
    }

    private int limit() {
        return switch (connection.role()) {
            case ANYONE, READER -> FREE_BYTES;
            case SHOP -> MAX_BYTES;
            case ADMIN -> MAX_BULK_BYTES;
        };
    }

    private boolean grow() {
        int size = (int) Math.min(Math.max(length, 2L * bytes.length), length <= FREE_BYTES ? FREE_BYTES : limit());
        if (size > FREE_BYTES && !connection.reserveMemory(size - Math.max(bytes.length, FREE_BYTES))) {
            return false;
        }
        bytes = Arrays.copyOf(bytes, size);
        return true;
    }

    private void drop(Problem why) {
        refusal = why;
        release();
        connection.releaseMemory();
    }

    /** Lets go of the bytes, which a caller that reads its answer slowly would otherwise keep in memory. */
    void release() {
        bytes = new byte[0];
        stream = null;
    }

    /**
     * Hides that {@link BufferedExchange} uses async I/O, so that the metrics count the request when the call returns,
     * unless its answer is pending.
     */
    @Override
    public boolean isAsyncStarted() {
        return PendingAnswer.of(this) != null;
    }

    @Override
    public AsyncContext getAsyncContext() {
        return async.get();
    }

    @Override
    public ServletInputStream getInputStream() {
        if (refusal != null) {
            throw refusal.raise();
        } else if (stream == null) {
            stream = new Stream(new ByteArrayInputStream(bytes, 0, (int) length));
        }
        return stream;
    }

    private static final class Stream extends ServletInputStream {
        private final ByteArrayInputStream source;

        Stream(ByteArrayInputStream source) {
            this.source = source;
        }

        @Override
        public int read() {
            return source.read();
        }

        @Override
        public int read(byte[] into, int offset, int count) {
            return source.read(into, offset, count);
        }

        @Override
        public byte[] readAllBytes() {
            return source.readAllBytes();
        }

        @Override
        public boolean isFinished() {
            return source.available() == 0;
        }

        @Override
        public boolean isReady() {
            return true;
        }

        @Override
        public void setReadListener(ReadListener listener) {
            throw new IllegalStateException("The body has already arrived.");
        }
    }
}

package dev.latchkey.server.http;

import dev.latchkey.server.http.Problem.Code;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.ByteArrayInputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A request with its body in memory. The body takes memory as it arrives, and not for the length that it announces. One
 * that is too large or finds no memory is dropped, and the call that tries to read it is refused.
 */
final class Body extends HttpServletRequestWrapper {
    static final int MAX_BYTES = 256 << 10;
    static final int MAX_BULK_BYTES = 4 << 20;
    static final Problem TOO_LARGE = Code.BODY_TOO_LARGE.because(
            "A body may have up to 256 KB, or 4 MB if it lists stock. Send less at a time.");

    /** This much needs no share of the role's memory, so an ordinary order always finds room. */
    private static final int FREE_BYTES = 16 << 10;

    private static final Problem NO_ROOM = Code.OVERLOADED.because(
            "The service is receiving too many large bodies. Nothing was done; try again later.");

    private final Connection connection;
    private byte[] bytes = {};
    private long length;
    private @Nullable Problem refusal;
    private @Nullable ServletInputStream stream;

    Body(HttpServletRequest request, Connection connection) {
        super(request);
        this.connection = connection;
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
            case ANYONE -> FREE_BYTES;
            case SHOP -> MAX_BYTES;
            case ADMIN -> MAX_BULK_BYTES;
        };
    }

    private boolean grow() {
        int size = (int) Math.min(Math.max(length, 2L * bytes.length), length <= FREE_BYTES ? FREE_BYTES : limit());
        if (size > FREE_BYTES && !connection.take(size - Math.max(bytes.length, FREE_BYTES))) {
            return false;
        }
        bytes = Arrays.copyOf(bytes, size);
        return true;
    }

    private void drop(Problem why) {
        refusal = why;
        release();
        connection.giveBack();
    }

    /** Lets go of the bytes, which a caller that reads its answer slowly would otherwise keep in memory. */
    void release() {
        bytes = new byte[0];
        stream = null;
    }

    /** To the call, the request is an ordinary one that ends when the call returns. */
    @Override
    public boolean isAsyncStarted() {
        return false;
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

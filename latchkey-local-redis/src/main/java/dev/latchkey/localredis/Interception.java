package dev.latchkey.localredis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** A fault that a {@link FaultProxy} applies once, to the next request that contains a given text. Thread-safe. */
public final class Interception {
    static final int MAX_TEXT_BYTES = 1024;

    enum Kind {
        DROP_REPLY,
        HOLD_REQUEST
    }

    private final Kind kind;
    private final String text;
    private final String bytes;
    private final CountDownLatch caught = new CountDownLatch(1);
    private final CountDownLatch released = new CountDownLatch(1);
    private final CountDownLatch answered = new CountDownLatch(1);

    Interception(Kind kind, String text) {
        this.kind = kind;
        this.text = text;
        this.bytes = new String(text.getBytes(UTF_8), ISO_8859_1);
        if (bytes.length() > MAX_TEXT_BYTES) {
            throw new IllegalArgumentException(
                    "The text to match is over " + MAX_TEXT_BYTES + " bytes; give a part of it");
        }
    }

    /**
     * Waits until a matching request has reached the proxy.
     *
     * @throws IllegalStateException if none has within the limit
     */
    public void awaitCaught(Duration limit) throws InterruptedException {
        await(caught, limit, "reached the proxy");
    }

    /**
     * Waits until Redis has answered the request, whether or not the client gets that answer.
     *
     * @throws IllegalStateException if it has not within the limit
     */
    public void awaitAnswered(Duration limit) throws InterruptedException {
        await(answered, limit, "was answered");
    }

    /** Sends a held request on to Redis, even if its client has closed the connection meanwhile. */
    public void release() {
        released.countDown();
    }

    private void await(CountDownLatch event, Duration limit, String what) throws InterruptedException {
        if (!event.await(TimeUnit.NANOSECONDS.convert(limit), TimeUnit.NANOSECONDS)) {
            throw new IllegalStateException(
                    "No request with \"" + text + "\" " + what + " within " + limit.toMillis() + " ms");
        }
    }

    Kind kind() {
        return kind;
    }

    /** Whether the text ends in the part of {@code traffic}, one char per byte, that begins at {@code newFrom}. */
    boolean matches(String traffic, int newFrom) {
        return traffic.indexOf(bytes, newFrom - bytes.length() + 1) >= 0;
    }

    void markCaught() {
        caught.countDown();
    }

    void markAnswered() {
        answered.countDown();
    }

    void awaitRelease() throws InterruptedException {
        released.await();
    }
}

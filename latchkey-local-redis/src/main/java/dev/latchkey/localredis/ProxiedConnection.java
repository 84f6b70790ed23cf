package dev.latchkey.localredis;

import static dev.latchkey.localredis.Closeables.closeQuietly;

import java.io.IOException;
import java.net.Socket;
import java.util.Arrays;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * One client's connection to a {@link FaultProxy}, paired with the proxy's connection to Redis.
 *
 * <p>Three threads serve it. The first copies requests; it holds one back by not reading on, which keeps their order.
 * The second reads replies and stamps each with the time it is due. The third writes them at that time, so that the
 * delays of pipelined commands overlap.
 *
 * <p>The client's side may end at any moment. The side to Redis is then only half closed, after the last request has
 * been written, so Redis runs everything that the proxy has read and then closes too. While a reply is to be dropped,
 * the half close waits until a reply comes, or for a while after the client has gone. Otherwise Redis would discard a
 * request that is incomplete, or queued behind a blocking one such as {@code WAIT}. Nothing is parsed, so the first
 * bytes from Redis after an interception count as its reply.
 */
final class ProxiedConnection {
    private static final int CHUNK_BYTES = 16 * 1024;
    private static final int MAX_QUEUED_CHUNKS = 4096;
    private static final long DROPPED_REPLY_WAIT_SECONDS = 3;

    private final Socket client;
    private final Socket redis;
    private final Faults faults;
    private final BlockingQueue<Reply> replies = new ArrayBlockingQueue<>(MAX_QUEUED_CHUNKS);
    private final Queue<Interception> unanswered = new ConcurrentLinkedQueue<>();
    private final CountDownLatch redisEnded = new CountDownLatch(1);
    private volatile boolean droppingReplies;
    private volatile boolean abandoned;

    ProxiedConnection(Socket client, Socket redis, Faults faults) {
        this.client = client;
        this.redis = redis;
        this.faults = faults;
    }

    void start(Consumer<ProxiedConnection> onEnd) {
        String name = "fault-proxy-" + client.getLocalPort() + "-" + client.getPort();
        DaemonThreads.start(name + "-requests", this::copyRequests);
        DaemonThreads.start(name + "-replies", this::readReplies);
        DaemonThreads.start(name + "-delivery", () -> {
            deliverReplies();
            if (!abandoned) {
                close();
                onEnd.accept(this);
            }
        });
    }

    /** From now on nothing passes, and neither side learns when the other closes. */
    void abandon() {
        abandoned = true;
    }

    void cut() {
        closeQuietly(client);
    }

    void close() {
        closeQuietly(client);
        closeQuietly(redis);
    }

    private void copyRequests() {
        // The end of the previous chunk stays in front, so that a text split between two reads still matches.
        byte[] buffer = new byte[Interception.MAX_TEXT_BYTES + CHUNK_BYTES];
        int kept = 0;
        try {
            while (true) {
                int count = read(client, buffer, kept);
                faults.awaitEndOfSilence();
                if (count < 0) {
                    break;
                }
                if (!abandoned) {
                    pass(buffer, kept, count);
                }
                int end = kept + count;
                kept = Math.min(end, Interception.MAX_TEXT_BYTES);
                System.arraycopy(buffer, end - kept, buffer, 0, kept);
            }
            if (!droppingReplies || !redisEnded.await(DROPPED_REPLY_WAIT_SECONDS, TimeUnit.SECONDS)) {
                endRequests();
            }
        } catch (InterruptedException e) {
            close();
        }
    }

    private synchronized void pass(byte[] buffer, int from, int count) throws InterruptedException {
        if (!droppingReplies) {
            intercept(faults.intercept(buffer, from, from + count));
        }
        write(redis, buffer, from, count);
    }

    /**
     * Half closes the side to Redis. It is synchronized so that it cannot run after a request is intercepted and before
     * it is written.
     */
    private synchronized void endRequests() {
        if (!abandoned) {
            closeQuietly(redis::shutdownOutput);
        }
    }

    private void intercept(Optional<Interception> match) throws InterruptedException {
        if (match.isEmpty()) {
            return;
        }
        Interception interception = match.get();
        droppingReplies = interception.kind() == Interception.Kind.DROP_REPLY;
        interception.markCaught();
        if (!droppingReplies) {
            interception.awaitRelease();
        }
        unanswered.add(interception);
    }

    private void readReplies() {
        byte[] buffer = new byte[CHUNK_BYTES];
        try {
            for (int count = read(redis, buffer, 0); count >= 0; count = read(redis, buffer, 0)) {
                boolean answersACatch = markAnswered();
                if (!droppingReplies) {
                    replies.put(new Reply(Arrays.copyOf(buffer, count), System.nanoTime() + faults.delayNanos()));
                } else if (answersACatch) {
                    endRequests();
                }
            }
            redisEnded.countDown();
            replies.put(new Reply(new byte[0], System.nanoTime()));
        } catch (InterruptedException e) {
            close();
        }
    }

    /** Returns whether a caught request was waiting for its reply. */
    private boolean markAnswered() {
        boolean any = false;
        for (Interception caught = unanswered.poll(); caught != null; caught = unanswered.poll()) {
            caught.markAnswered();
            any = true;
        }
        return any;
    }

    private void deliverReplies() {
        try {
            while (true) {
                Reply reply = replies.take();
                while (reply.dueNanos - System.nanoTime() > 0 && !client.isClosed()) {
                    LockSupport.parkNanos(Math.min(reply.dueNanos - System.nanoTime(), Reply.MAX_PARK_NANOS));
                }
                faults.awaitEndOfSilence();
                if (reply.bytes.length == 0) {
                    return;
                }
                if (!abandoned) {
                    write(client, reply.bytes, 0, reply.bytes.length);
                }
            }
        } catch (InterruptedException e) {
            close();
        }
    }

    /** Returns a negative count once the socket has ended, cleanly or not. */
    private static int read(Socket socket, byte[] buffer, int offset) {
        try {
            int count = socket.getInputStream().read(buffer, offset, CHUNK_BYTES);
            // A read that was blocked when the socket was closed can still return bytes sent after that.
            return socket.isClosed() ? -1 : count;
        } catch (IOException e) {
            return -1;
        }
    }

    private static void write(Socket socket, byte[] bytes, int offset, int count) {
        try {
            socket.getOutputStream().write(bytes, offset, count);
        } catch (IOException e) {
            // The thread that reads this socket sees its end too, and closes the connection.
        }
    }

    /** Bytes on their way to the client. An empty array marks the end of the stream. */
    private static final class Reply {
        /** A long delay wakes this often, to notice that its client has gone. */
        static final long MAX_PARK_NANOS = 100_000_000;

        final byte[] bytes;
        final long dueNanos;

        Reply(byte[] bytes, long dueNanos) {
            this.bytes = bytes;
            this.dueNanos = dueNanos;
        }
    }
}
